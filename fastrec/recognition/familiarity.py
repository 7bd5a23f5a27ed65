"""How well a view explains an image, as a score from 0 to 1 that tells strangers from its object.

    score = max(shape ** exp(-colour's say - print's say), share / (share + half share))

The first holds for an outline or a whole frame. The second needs neither: `share` is that of the
image's features which geometry places on the label's views, raised or lowered by what the
`middles` then say.
"""

import math

import numpy as np

from fastrec.recognition import middles, tuning
from fastrec.recognition.clues import Clues
from fastrec.recognition.gallery import Gallery
from fastrec.recognition.prints import Print
from fastrec.recognition.voting import Votes, by_label


def scores_of(clues: Clues, gallery: Gallery) -> np.ndarray:
    """One for each view. The best view's print and colours stand for all."""
    shape, is_outlined = clues.shapes[clues.best], clues.is_outlined(gallery)
    say = _say_of_colour(clues, gallery)
    least = tuning.HOPELESS ** math.exp(say) if is_outlined else tuning.SURE_COVERED
    if least < shape < tuning.SAME_PRINT:
        say += _say_of_print(clues, gallery, beside_colour=say > 0)
    if not is_outlined:  # what agrees may be the ground's, above all if other labels fit it too
        shortfall = max(1 - clues.rival_shape(gallery), 1e-3) / (1 - tuning.SURE_SHAPE)
        say = min(say, 0) + tuning.SHARED_FRAME_SAY * min(math.log(shortfall), 0)
    misfit = max(clues.misfits[clues.best] - tuning.OTHER_COLOURS, 0)  # counts on any shape
    scores = clues.shapes ** math.exp(-say) * max(1 - misfit, 0)
    if clues.votes is None or is_outlined:
        return np.asarray(scores)
    return np.maximum(scores, _scores_by_votes(clues.votes, gallery, clues.best))


def _say_of_colour(clues: Clues, gallery: Gallery) -> float:
    """The right colours prove little if other labels have them too, as steel parts do."""
    if not (clues.query.has_colour and gallery.has_colour[clues.best]):
        return 0.0
    own = clues.misfits[clues.best]
    rivals = clues.misfits[gallery.has_colour & (gallery.labels != gallery.labels[clues.best])]
    lead = max(math.log(rivals.min() / own), 0) if len(rivals) else 0
    say = tuning.COLOUR_SAY * math.log(tuning.USUAL_COLOURS / own)
    return min(say, tuning.RIVAL_SAY * lead, tuning.MOST_COLOUR_SAY)


def _say_of_print(clues: Clues, gallery: Gallery, beside_colour: bool) -> float:
    """say = a ln(share borne out / usual share) - b |ln(print seen / print taught)|

    Two plain objects get none, since a few features are added to each count.
    """
    electorate = gallery.of_label(gallery.labels[clues.best])
    votes = electorate.votes(Print.of(clues.query), print_only=True)
    seen = votes.possible + tuning.PLAIN_PRINT
    taught = gallery.views["print"][clues.best] + tuning.PLAIN_PRINT
    found = votes.borne_out.sum() / tuning.USUAL_SHARE + tuning.PLAIN_PRINT
    a = tuning.SHARE_SAY_BESIDE_COLOUR if beside_colour else tuning.SHARE_SAY
    b = tuning.MORE_PRINT_SAY if seen > taught else tuning.LESS_PRINT_SAY
    say = a * math.log(2 * found / (seen + taught)) - b * abs(math.log(seen / taught))
    return min(say, tuning.MOST_PRINT_SAY)


def _scores_by_votes(votes: Votes, gallery: Gallery, best: int) -> np.ndarray:
    labels = gallery.labels
    totals, common = by_label(votes.borne_out, labels)
    shares = totals[labels] / (votes.possible - common + tuning.FEW_VOTES)
    standing = votes.standing(labels)
    shares *= np.minimum(standing / standing[best], 1)
    shares *= math.exp(middles.say_of(votes, gallery.views, labels == labels[best]))
    return np.asarray(shares / (shares + tuning.HALF_SHARE))
