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
