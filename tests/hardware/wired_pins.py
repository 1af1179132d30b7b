"""gpiozero's mock pins, remembering when each was high on the camera's clock."""

import math
from collections import deque

import numpy as np
from gpiozero.pins.mock import MockFactory, MockPin


class WiredPin(MockPin):
    def __init__(self, factory, info):
        self.spells = deque(maxlen=factory.memory)
        super().__init__(factory, info)

    def _change_state(self, value):
        if value == self._state:
            return False
        self.factory.hold_up()
        self._state = value
        if value:
            self.spells.append([self.factory.now(), math.inf])
        elif self.spells:
            self.spells[-1][1] = self.factory.now()
        self.factory.hold_up()
        return True

    def high_during(self, starts, length):
        """For how long the pin was high in each of the windows, whose starts ascend."""
        total = np.zeros(len(starts))
        first, last = starts[0], starts[-1] + length
        for rise, fall in reversed(self.spells.copy()):
            if fall < first:
                break
            if rise < last:
                total += np.maximum(np.minimum(starts + length, fall) - np.maximum(starts, rise), 0)
        return total


class WiredPins(MockFactory):
    def __init__(self, now, hold_up=lambda: None, memory=None):
        super().__init__(pin_class=WiredPin)
        self.now, self.hold_up, self.memory = now, hold_up, memory
