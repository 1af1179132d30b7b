"""What every output offers."""

from abc import ABC, abstractmethod

from edge.events import Event
from edge.threads.background import Part


class Output(Part, ABC):
    @abstractmethod
    def send(self, event: Event) -> None:
        """Take an event. With a live source this returns at once, whatever state the far end is."""
