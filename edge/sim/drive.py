"""The drive that `lidwatch demo` and `--source sim` play."""

from edge.sim.script import Person, Script


def demo_drive() -> Script:
    driver = Person()
    for at in (1.2, 2.9, 6.9, 9.4, 13.6, 16.4, 17.6, 24.6):
        driver.blink(at)
    driver.moves(1.8, 0.8, right=0.35, down=0.05, over=0.9)
    driver.covers_eyes(4.0, 2.0)
    driver.turns(7.9, 0.7, yaw=-32).glances(7.7, 0.8, yaw=-14)
    driver.shuts_eyes(10.5, 1.7)
    driver.turns(15.6, 1.0, yaw=10, roll=5, over=0.8)
    driver.droops(18.4, 1.0, openness=0.7).shuts_eyes(19.0, 4.0).nods(21.0, 2.0, -12, 0.25)
    return (
        Script(26, driver)
        .sunlight(15.0)
        .says(0.0, "Night: the driver is alert, and blinks")
        .says(3.7, "A hand over the eyes: unseen is not asleep")
        .says(6.3, "Eyes on the road again")
        .says(7.5, "A look in the mirror")
        .says(9.0, "Eyes on the road again")
        .says(10.4, "The eyes fall shut for 1.7 s")
        .says(12.3, "Awake again")
        .says(14.4, "Sunrise: daylight swamps the infrared rings")
        .says(18.9, "The driver falls asleep for 4 s")
        .says(23.1, "Woken by the alarm")
    )
