"""What the forms do. Each returns the page to show next, or raises InputError."""

from edge.errors import InputError
from edge.office.service.office import Office
from edge.office.service.remote import FLEET
from edge.office.web.views import Fields, listed_episode, named_unit, next_to_review
from edge.outputs.remote.messages import BOUNDS


class Actions:
    def __init__(self, office: Office) -> None:
        self._office = office

    def review(self, form: Fields) -> str:
        store = self._office.store
        episode, verdict = listed_episode(store, form.get("id")), form.get("verdict")
        if verdict not in ("real", "false", "") or not episode["alarm"]:
            raise InputError("only an alarm can be marked, and only as real or false")
        self._office.review(episode, verdict)
        if verdict and (following := next_to_review(store, episode)):
            return f"/alert?id={following}&marked={episode['id']}"
        return f"/alert?id={episode['id']}"

    def clip(self, form: Fields) -> str:
        episode = listed_episode(self._office.store, form.get("id"))
        self._office.remote.ask_clip(episode)
        return f"/alert?id={episode['id']}"

    def settings(self, form: Fields) -> str:
        device = named_unit(self._office.store, form["unit"]) if form.get("unit") else FLEET
        values = {}
        for name in BOUNDS:
            if text := form.get(name, "").strip():
                try:
                    values[name] = float(text)
                except ValueError:
                    raise InputError(f"{name} must be a number, such as 1.5") from None
        self._office.remote.change_settings(device, values)
        return f"/settings?unit={device}&saved=1"

    def retire(self, form: Fields) -> str:
        self._office.retire(named_unit(self._office.store, form.get("unit")))
        return "/units"

    def test(self, _: Fields) -> str:
        self._office.send_test()
        return "/notifications"

    def give_up(self, _: Fields) -> str:
        self._office.give_up()
        return "/notifications"
