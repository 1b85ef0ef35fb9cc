"""A model whose `fit` is only the start of a far longer stream."""

from topicstream.model.topic_model import TopicModel


class QuickStart(TopicModel):
    """Its `fit` leaves out the Gibbs finish."""

    def _reset(self) -> None:
        super()._reset()
        self._learner.polish = False
