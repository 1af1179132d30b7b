#!/bin/bash
# Boots a unit twice under real systemd in qemu, with no network, and puts it through guest.sh.
# It has a virtual camera with a steady lamp, and ALSA's dummy sound card.
#
#   sudo tools/appliance/boot.sh [SECONDS]
# shellcheck source=tools/appliance/root.sh
source "$(dirname "$0")/root.sh"

need qemu-system-x86 e2fsprogs
fresh_root 30
# A repository that offers the same files as a later version.
mkdir "$root/repository"
sed -i 's/^Version: .*/&.later/' "$root/new/DEBIAN/control"
dpkg-deb -Zzstd -z1 --build "$root/new" "$root/repository/later.deb"
discard "$root/new"
(cd "$root/repository" && dpkg-scanpackages . >Packages && echo 'Origin: lidwatch' >Release)
echo 'deb [trusted=yes] file:/repository ./' >"$root/etc/apt/sources.list"

cat >"$root/etc/lidwatch/lidwatch.toml" <<END
leds.drive = "none"
buzzer.enabled = false
speaker.device = "plughw:CARD=Dummy"
mqtt.url = "mqtt://127.0.0.1"
END
units=$root/usr/local/lib/systemd/system
mkdir -p "$units/lidwatch.service.d"
printf '[Service]\nStandardOutput=truncate:/run/events.jsonl\n' >"$units/lidwatch.service.d/a.conf"
cat >"$units/guest@.service" <<END
[Unit]
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
ExecStart=/bin/bash /appliance/guest.sh %i ${1:-40}
StandardOutput=tty
TTYPath=/dev/ttyS0
END
cp -r "$SHARED" "$root/appliance"
mkdir "$root/boot/firmware"
# As on a Pi, it is fstab that makes the root writable.
echo 'console=ttyS0 root=/dev/pmem0' >"$root/boot/firmware/cmdline.txt"
echo '/dev/pmem0 / ext4 defaults,noatime 0 0' >"$root/etc/fstab"
echo snd-dummy >"$root/etc/modules-load.d/sound.conf"
mkfs.ext4 -q -L journal "$root/etc/journal.img" 32M
rm -f "$WORK/disk"
mkfs.ext4 -q -O ^has_journal -d "$root" "$WORK/disk" 4G

# The guest's clock counts instructions, a thousand million a second, and its disk is memory. So
# the unit keeps its own time-outs, however slow or busy the host is.
boot() {
    qemu-system-x86_64 -accel tcg -icount shift=0,sleep=off -cpu Nehalem -nic none -no-reboot \
        -machine pc,nvdimm=on -m 1G,slots=1,maxmem=8G -display none -vga none -serial stdio \
        -object "memory-backend-file,id=disk,share=on,mem-path=$WORK/disk,size=4G" \
        -device nvdimm,memdev=disk -kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* \
        -append "$(debugfs -R 'cat /boot/firmware/cmdline.txt' "$WORK/disk") quiet panic=-1 \
            mitigations=off systemd.firstboot=no systemd.wants=guest@$1.service \
            systemd.mask=serial-getty@ttyS0.service systemd.mask=getty.target" </dev/null |
        tee "$WORK/$1.log"
    grep -q '^all passed' "$WORK/$1.log"
}
boot writable
boot read_only
discard "$WORK/disk" "$root"
