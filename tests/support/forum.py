"""A made-up forum, whose posts are each about one known subject."""

import json
import random
from datetime import UTC, datetime, timedelta

SUBJECTS = {
    "brakes": "brake rotor caliper pedal squeal disc fluid bleed drum lining piston hose",
    "baking": "flour yeast dough oven crust knead loaf butter sugar rye starter crumb",
    "sailing": "mast keel rudder jib tack harbour anchor hull spinnaker mooring tide boom",
    "chess": "bishop rook pawn gambit checkmate castle endgame knight opening blunder queen fork",
}
HOCKEY = {"hockey": "puck goalie rink slapshot penalty skate playoff overtime referee icing faceoff stick"}
START = datetime(2020, 1, 1, tzinfo=UTC)


def posts(count, *, first=0, subjects=SUBJECTS, words=20):
    """A post every ten minutes. Its `source` is its subject."""
    made = []
    for number in range(first, first + count):
        rng = random.Random(number)
        subject = rng.choice(list(subjects))
        made.append(
            {
                "id": f"post/{number}",
                "time": (START + timedelta(minutes=10 * number)).isoformat(),
                "title": rng.choice(subjects[subject].split()),
                "text": ", ".join(rng.choices(subjects[subject].split(), k=words)),
                "source": subject,
                "thread": f"{subject}/{number // 50}",
            }
        )
    return made


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def burst(count, *, after, words="recall airbag inflator shrapnel takata"):
    """Posts in threads of their own, all in the ten minutes after post number `after`, with the same new words."""
    time = START + timedelta(minutes=10 * after)
    return [
        post
        | {
            "id": f"burst/{after}/{at}",
            "thread": None,
            "time": (time + timedelta(seconds=at)).isoformat(),
            "text": f"{post['text']}, {', '.join(words.split())}",
        }
        for at, post in enumerate(posts(count, first=10**6 + after * 1000))
    ]


def ending_now(documents):
    """The same posts, moved so that the last is a minute old."""
    shift = datetime.now(UTC) - timedelta(minutes=1) - max(datetime.fromisoformat(post["time"]) for post in documents)
    return [post | {"time": (datetime.fromisoformat(post["time"]) + shift).isoformat()} for post in documents]
