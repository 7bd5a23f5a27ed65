"""The default recognizer's tuned numbers. Greys run from 0 to 1, and pixels are the thumbnail's.

After a change, run `python -m tools.accuracy`; if views are taught differently, also raise
`ElasticViews.features_version`.
"""

from typing import NamedTuple


class Leniency(NamedTuple):
    """What else counts as backdrop, if it has the backdrop's hue."""

    darker: float  # the least share of the backdrop's brightness
    lighter: float  # in the image's contrast
    steepest: float  # change from one pixel to the next, in the backdrop's brightness


class Shortlist(NamedTuple):
    """Which views are matched cell by cell, and how."""

    length: int
    margin: float  # of likeness, behind the best
    doubt: float  # comes off the scores
    covered: bool = False


# The outline

THUMBNAIL_SIDE = 64
SMALL_RADIUS = 10  # RMS; a smaller object is outlined again from nearer
OBJECT_RADIUS = 17  # RMS, at which an object fills its grid of cells
FILLS_FRAME = 0.22  # the radius over the frame's side, from which an image is a crop
GRAINS = 4  # times the border's grain may a pixel differ from the backdrop
LEAST_TOLERANCE, MOST_TOLERANCE = 0.04, 0.25  # limits on that, in the image's contrast
PLAIN_BORDER = 0.3  # the share of it that must be smooth
FREE_BORDER = 0.7  # the share from which the outline is trusted
CORNER_RUN, LONG_RUN = 0.03, 0.25  # shares of the border; a shorter run may be the object's
DRIFT = 1.2  # times the border's slope; more follows a gradient, and creeps into dark parts
SHADE_RISE = 0.4  # of the tolerance; a shadow only deepens towards its object
MOST_SHADE = 0.55  # of what differs from the backdrop
SHADOWS = Leniency(darker=0.45, lighter=0.0, steepest=0.13)
OTHER_OUTLINES = (
    Leniency(darker=1.0, lighter=0.0, steepest=0.0),  # no shadow
    Leniency(darker=0.3, lighter=0.17, steepest=0.13),  # glare
    Leniency(darker=0.3, lighter=0.0, steepest=1.0),  # a hard shadow
)
OTHER_OUTLINE_SHARE = 0.03  # of the object; an outline that changes less is not matched again
DARK_GROUND = 0.45  # of the object's grey; a lighter ground is painted over
PAINTED_GROUND = 0.8  # of the object's grey lies between it and that paint, at least
GROUND_SAY = 0.25  # or this share of its difference from the true ground, as for a black object

# Shapes

UPRIGHT = Shortlist(length=24, margin=0.15, doubt=0.0)
TURNED = Shortlist(length=12, margin=0.1, doubt=0.02)
COVERED = Shortlist(length=64, margin=1.0, doubt=0.0, covered=True)
N_PEAKS, TURN_MARGIN = 3, 0.01  # turns that are tried, if no farther than this behind the upright
LEAST_TURN = 0.25  # of a step between turns; the cells' own freedom covers less
COLOUR_FAVOUR, COVERED_COLOUR_FAVOUR = 0.1, 0.02  # likeness, for a factor e in misfit
HOPELESS_FAVOUR = 0.13  # a view that is this far behind by colour is not even sketched

# Palettes

# For each greenness, the warmths: logarithms of ratios. The first lamp is the taught one.
LAMPS = {
    0.0: (0.0, -0.12, 0.12, -0.24, 0.24, -0.36, 0.36, -0.48, 0.48, -0.62, 0.62),
    -0.2: (-0.25, 0.0, 0.25),
    0.2: (-0.25, 0.0, 0.25),
}
SAME_LAMP, OTHER_LAMP = 0.16, 0.25  # how far a lamp drifts, and the log misfit that another costs
DARK = 0.3  # of the object's mean is added to all, so that dark pixels have little colour
HALF_SATURATED, WIDEST_COLOUR = 0.8, 9.5  # a chromaticity c lies widest c / (|c| + half) bins out
LEVEL_PITCH = 0.45  # between bins, in the logarithm of brightness
MIDDLE = 0.6  # of the frame's sides; with no outline, colours are taken from this ellipse
SAMPLES = 256  # pixels of a query
BLACK = 0.03  # of white is added to an object's brightness
COLOUR_FLOOR = 0.02  # the misfit of a palette with itself

# Prints; pixels are those of the print

PRINT_SIDE = 360  # a larger image is shrunk to about this
COARSEST_TINTS = 3  # pixels in one of the thumbnail, beyond which tints need a finer one
FAINTEST_FEATURE, LEAST_TOP = 0.012, 0.2  # of the brightest grey, which counts as at least this
QUERY_STEPS = 1, 2, 3, 4, 6  # the planes of a query
VIEW_SIZES = 1, 1.26, 1.6, 2, 2.5, 3.2, 4, 5  # a view is also learnt from this much farther off
TILTED_SIDE = 200  # and if it is this large, tilted too:
TILT_AXES, SHORTENING = 3, 0.7  # about this many axes, to this share of its width
TILT_ZOOM = 0.3  # the power of the shortening that a tilted drawing is enlarged to make up for
MOST_LANDMARKS = 400  # of a view at full size; a smaller copy has fewer
PIXELS_A_FEATURE = 260  # of a query; more features are surer, and slower
FEW_CHECKED, FEW_VOTING = 64, 180  # however small it is
OBJECT_SPREAD = 0.5  # radii; the deviation of the Gaussian that says how surely a feature is its
CLEAR_FEATURE, CLEAR_OF_RIM = 2.5, 5  # times the faintest, and steps; such a feature is print
CLEAR_OF_NOISE = 1.6  # deviations of the noise, likewise
PRINTED_SIDE = 100  # of the smallest plane in which print is checked
TINT_DARK = 0.06  # is added to each channel, so that dark pixels have little tint

# Voting

LEAST_LIKENESS, MARGIN = 0.8, 0.08  # the cosine of a link, and how far behind a feature's best
UNEVEN_COST, WARMTH_COST = 1.5, 0.35  # of a squared difference of tints, beside that of green
MISFIT_COST = 0.4  # likeness for each unit of that
USUAL_MISFIT, MOST_MISFIT = 0.03, 0.22  # the first stands in where either side is grey
TEMPERATURE = 0.04  # the likeness that multiplies a link's weight by e
CHANCE_WEIGHT = 0.004  # of a link to no label at all
FIRM_WEIGHT = 0.1  # at which a link is half borne out
TAUGHT_SAY = 0.4  # the power of a landmark's `inner` in its weight
LONE_LINK = 0.2  # the weight of a link that no other agrees with, against 1 for each that does
FULL_SUPPORT, FIRM_SUPPORT = 5, 4  # places: more add nothing, and this many bear a link out

# Weighing the clues, in nats for each factor e. They were fitted for the least log loss.

CHANCE_SHAPE, NEUTRAL_MISFIT = 0.78, 0.1  # these say nothing for or against a view
SHAPE_BESIDE_COLOUR, SHAPE_ALONE = 9.0, 20.0  # for a shape above chance
POOR_SHAPE, POOR_FRAME = 4.0, 0.5  # and below it, with an outline and without
COLOUR_WEIGHT = 6.0
BRIGHTNESS_WEIGHT, OTHER_LIGHT = 4.0, 0.4  # a squared log ratio, and the most of it that counts
CAST_WEIGHT, BORNE_OUT_WEIGHT = 3.2, 2.3
IN_CLUTTER = 0.75  # of the evidence counts with no outline, as some of it is the ground's

# When to stop. A lead is in nats; asking for more is slower, and gains little.

SURE_SHAPE, SHAPE_LEAD = 0.88, 5.5
SURE_MISFIT, COLOUR_LEAD = 0.25, 2.5
LEAST_COVERED = 0.8  # a lower score gives no reason to think of a cover
SURE_COVERED, COVERED_LEAD = 0.84, 3.0

# Familiarity. A say of 1 divides a shape's shortfall by e. These trade strangers for misses.

USUAL_COLOURS, COLOUR_SAY = 0.21, 4.0  # a misfit that has no say, and the say of a factor e
RIVAL_SAY = 1.8  # limits that, for a factor e over other labels
MOST_COLOUR_SAY = 2.0
OTHER_COLOURS = 0.14  # the misfit beyond this comes straight off the score
SAME_PRINT, HOPELESS = 0.95, 0.7  # a shape above, or a score below, needs no look at the print
SHARED_FRAME_SAY = 2.5  # for each factor e by which another label's shape is more than sure
USUAL_SHARE = 0.19  # of an object's print is borne out, between two taught views
SHARE_SAY, SHARE_SAY_BESIDE_COLOUR = 1.6, 0.75
LESS_PRINT_SAY, MORE_PRINT_SAY = 1.2, 2.4  # blur can hide print, but little can add it
MOST_PRINT_SAY = 0.7  # lest the same print pass on another shape
PLAIN_PRINT = 4.5  # features
HALF_SHARE, FEW_VOTES = 0.024, 10  # the share that scores a half, and what is added to all votes

# Middles

OUTLINED_REACH, FRAMED_REACH = 2.6, 1.1  # deviations of the object's Gaussian
SEEDS_TRIED, MAPS_COMPARED = 24, 3
SHADING_BLUR, DETAIL_BLUR = 1.5, 1.0  # cells; what is broader is shading; a correlation's window
FAINT_DETAIL = 0.002  # a variance of log grey, at which a perfect correlation counts half
SAME_DETAIL, OTHER_TINT = 0.7, 0.2  # a correlation, and a squared difference of chromaticity
DETAIL_WEIGHT, CLASH_WEIGHT = 3.0, 7.0
