#!/bin/bash
# Runs inside boot.sh's machine: `writable` on its first boot, and `read_only` on the next.
set -eEu
trap 'echo "FAIL at line $LINENO"; journalctl --no-pager -b -n 40 -u lidwatch; tail -3 $events' ERR
config=/etc/lidwatch/lidwatch.toml events=/run/events.jsonl
step() { echo "== $* (at $(cut -d. -f1 /proc/uptime) s)"; }
show() { systemctl show --value -p "$1" lidwatch; }
not() { ! "$@"; }
within() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do ((SECONDS < deadline)) && sleep 2 || return; done
}
said() { grep -qsE "$1" $events; }
runs() { within 90 said '"type":"status"' && [[ $(show SubState) == running ]]; }
watches() { within 90 said '"kind":"microsleep"' && runs; }
logged() { journalctl --no-pager -b -o cat -u lidwatch | grep -E "$1"; }
restart() { systemctl stop lidwatch && rm $events && systemctl start lidwatch; }
version() { dpkg-query -W -f '${Version}' lidwatch; }
apt() { DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 "$@" </dev/null; }
journal() { python3 -m sqlite3 /var/lib/lidwatch/journal.sqlite "SELECT $1 FROM records WHERE $2"; }
alerts() { journal "boot, seq" "type = 'alert' AND $1"; }
keeps_alerts() { [[ $(alerts 1) == "$waiting"* ]] && not said hardware_fault; }
delivered() { [[ -z $(alerts waiting) ]] && grep -q "$old_boot.*microsleep" /run/broker.jsonl; }

writable() {
    step release 0.2, installed by its script, raises alerts that no broker takes
    watches
    sleep 4
    waiting=$(alerts waiting)
    old_boot=$(head -1 <<<"$waiting" | cut -d"'" -f2)
    [[ $old_boot ]]
    cp -al /opt/lidwatch /old/opt
    cp $config /old/settings

    step the package takes over its settings, and delivers those alerts
    apt install /new.deb
    first=$(version)
    [[ ! -e /opt/lidwatch && $(show FragmentPath) == /usr/lib/* && $(show UnitFileState) == enabled ]]
    cmp $config /old/settings
    watches
    systemctl stop lidwatch # So that nothing is sent before the listener is there.
    systemctl start mosquitto
    mosquitto_sub -t 'lidwatch/#' >/run/broker.jsonl &
    systemctl start lidwatch
    within 150 delivered
    keeps_alerts

    step unattended-upgrades installs a later version, and the service restarts
    echo 'Unattended-Upgrade::Origins-Pattern { "origin=lidwatch"; };' >/etc/apt/apt.conf.d/52lidwatch
    before=$(show MainPID)
    apt update
    unattended-upgrade
    [[ $(version) == "$first.later" && $(show MainPID) != "$before" ]]
    runs

    step a rollback restores the settings, which have gained a name that it does not know
    echo 'later.setting = 1' >>$config
    apt install --allow-downgrades /new.deb
    [[ $(version) == "$first" ]]
    cmp $config /old/settings
    runs
    keeps_alerts

    step after removal, release 0.2 opens the same settings and journal again
    apt remove lidwatch
    [[ ! -e /usr/lib/lidwatch && $(show ActiveState) == inactive ]]
    rm $events
    cp -al /old/opt /opt/lidwatch
    /old/systemd/install.sh
    runs
    keeps_alerts
    not logged 'damaged|journal.*cannot'
    /old/systemd/install.sh remove

    step purge leaves nothing
    apt purge lidwatch
    not getent passwd lidwatch
    [[ -z $(find /etc /var/lib /usr/{,s}bin /usr/lib -maxdepth 4 -name 'lidwatch*') ]]

    step a new installation waits for setup, which finds the camera and the speaker
    rm $events
    apt install /new.deb
    [[ $(show ActiveState) == inactive ]]
    lidwatch setup --yes
    cat $config
    watches
    not said hardware_fault
    not logged compiling

    step asked again on a terminal, setup ends on the aiming page, while the service watches
    rm $events
    {
        printf '%s\n' n y n # No rings, a tone, no beep.
        within 120 grep -qs 'http://' /run/setup.txt
        python3 -c 'import sys, urllib.request as r; r.build_opener(r.HTTPCookieProcessor).open(sys.argv[1])' \
            "$(grep -om1 'http://[[:graph:]]*' /run/setup.txt)"
        printf '\3'
    } | timeout 200 script -efqc 'exec lidwatch setup' /run/setup.txt
    [[ ${PIPESTATUS[0]} == 0 ]]
    runs

    step the overlay replaces that of raspi-config
    cmdline=$(cat /boot/firmware/cmdline.txt)
    printf 'overlayroot=tmpfs %s\r\n' "$cmdline" >/boot/firmware/cmdline.txt
    lidwatch-overlay off
    grep -x "$cmdline" /boot/firmware/cmdline.txt
    lidwatch-overlay on
    echo 'LABEL=journal /var/lib/lidwatch ext4 nofail,noatime,x-systemd.device-timeout=5s 0 2' \
        >>/etc/fstab
    sync
}

read_only() {
    step with a read-only root and no journal partition, it watches and raises a fault
    not touch /media/root-ro/anything
    watches
    said '"kind":"hardware_fault".*is not mounted'
    [[ $(show NRestarts) == 0 ]]

    step an upgrade, which the next boot would undo, is refused
    dpkg --install /new.deb |& grep 'the root is read-only'
    runs

    step with a new partition, it streams for "$1" s with no fault, so its speaker works
    cp /etc/journal.img /run
    udevadm wait "$(losetup --find --show /run/journal.img)" /dev/disk/by-label/journal
    systemctl start var-lib-lidwatch.mount
    restart
    for _ in first second; do sleep $(($1 / 2 + 2)); grep VmRSS "/proc/$(show MainPID)/status"; done
    python3 /appliance/judge.py $events "$1" 30
    [[ $(show NRestarts) == 0 ]]
    ls /var/lib/lidwatch/{last-good.toml,journal.sqlite}
    not logged compiling

    step with a typo in the settings, it watches on the last good ones and raises a fault
    echo '[camrea]' >$config
    restart
    watches
    said '"kind":"hardware_fault".*camrea.*last good'
    said '"fps":(29|30)\.'
    [[ $(show NRestarts) == 0 ]]

    step with its frame loop hung, it is killed and watches again
    cp /media/root-ro$config $config
    kill -USR2 "$(show MainPID)"
    hung=$SECONDS
    within 12 logged 'Watchdog timeout'
    rm $events
    runs
    echo "unwatched for $((SECONDS - hung)) s at most"
    logged 'virtual_camera.py.* in <lambda>'
    not logged 'Control process exited|default pins'
    watches
    not said hardware_fault
    [[ $(show NRestarts) == 1 ]]
    systemctl stop lidwatch
    [[ $(show Result) == success ]]
}

"$@"
echo all passed
