"""What the messengers' readers share. A chat goes on for years, so each day of it is a session."""

from cen_core.domain.atom import Kind
from cen_core.domain.clock import to_datetime
from cen_core.domain.options import Options
from cen_core.exchange.found import Saying, Skip

NOTICE = Skip("a notice of the app's, such as that someone joined")
NO_TEXT = Skip("a picture, a file, a call or a deleted message")


def turn(app: str, chat: str, speaker: str, time: float, text: str, options: Options) -> Saying:
    return Saying(
        key=(app.lower(), speaker, time),
        content=text,
        kind=Kind.EPISODE,
        speaker=speaker,
        time=time,
        session=f"{chat or app} {to_datetime(time, options.zone):%Y-%m-%d}",
        source=f"{app}: {chat}".removesuffix(": "),
    )
