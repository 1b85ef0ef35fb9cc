"""The stream that the page's tests share: chess rises, a recall breaks, and one post is written to do harm."""

from tests.support.forum import SUBJECTS, burst, ending_now, posts

TOKENS = {"--token": "may-edit", "--write-token": "may-write", "--read-token": "may-read"}
HOSTILE = '=1+"<img src=x onerror=alert(1)></script><b>&amp;'
HOSTILE_ID = "a/b?c#d%e <i>"
ENTITIES = "id,name,parent,aliases\nford,Ford,,\nford/f-150,<b>F-150</b>,ford,F150\n"

_MORE_CHESS = SUBJECTS | {"blitz": SUBJECTS["chess"], "bullet": SUBJECTS["chess"]}
_POSTS = [*posts(1500), *posts(1001, first=1500, subjects=_MORE_CHESS)]
for _post in [post for post in _POSTS if post["source"] == "brakes"][::10]:
    _post["text"] += " on my F150"
_POSTS[2000] |= {
    "id": HOSTILE_ID,
    "title": HOSTILE,
    "text": f"{HOSTILE} {SUBJECTS['sailing']} {SUBJECTS['sailing']}",
    "source": HOSTILE,
    "thread": HOSTILE_ID,
    "url": "javascript:alert(1)",
    HOSTILE: HOSTILE,
}
_ALL = ending_now(
    [
        *_POSTS,
        *burst(40, after=2500),
        *posts(3, first=2501),
        *burst(40, after=2503, words="eclipse corona totality"),
    ]
)
STORY, ECLIPSE = _ALL[:-43], _ALL[-43:]


def topic_of(http, subject):
    return http.tags(SUBJECTS[subject])[0]
