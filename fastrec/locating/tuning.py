"""The default locator's tuned numbers, each with its unit and what it trades off.

A step is a pixel of the plane in use, and a cell is two steps. Greys run from 0 to 1 in teaching
and to `WHITE` in a scene. After a change, run `python -m tools.accuracy`; after a change to one
that `teaching/` reads, also raise `AppearanceModel.features_version`.
"""

from fastrec.imaging.pyramid import WHITE

# Teaching: the outline

OUTLINE_PIXELS = 60  # across the object, in the plane where its edges are measured
SHADOW_SLOPE, SHADOW_DEPTH = 0.2, 0.4  # of the steepest edges and of the contrast; more eats parts
STEEPEST_EDGES, STRONG_EDGES, FULL_DEPTH = 0.98, 0.9, 0.9  # quantiles on the object
FAINT_EDGE = 0.2  # of the object's strong edges; a backdrop may have any number of fainter ones
BACKDROP_EDGES = 0.15  # share of all edges from which a backdrop is none
FRAME_SIDE = 200  # pixels; a smaller image is a crop
OFF_CENTRE = 0.2  # of a crop's side; what lies farther out and is cut off may be a neighbour
SLIVER_CUT = 0.39  # of an outline, on the border: 2 / (2 + pi), as for half a disc
DETAIL_BLUR = 2  # pixels, before the Laplacian that tells a faint texture from a backdrop
# Its least median, in noise deviations and in contrast; the second is twice what paper shows.
DETAIL_NOISE, FAINT_DETAIL = 0.08, 0.0015
RIM_GREY = 0.12  # of the range of greys: the dark of a lens's or a frame grabber's rim
WHOLE_FIELD, CUT_FIELD = 0.85, 0.6  # of a frame, lit within a rim that is unbroken, or not
SMALL_IN_FIELD = 0.15  # of the lit field: a part on its ground, and no pattern on a plate

# Teaching: the template

MIN_AREA = 16  # pixels; fewer cannot fill one vector of points
MIN_CONTRAST = 2.5  # of the smoothed object, in noise deviations; less is learning the noise
PLAIN_GROUND = 0.08  # range of grey round a mask below which its edge's outer half is kept
GROUND_BLUR = 1 / 24  # of the template's length; hides the texture outside a mask
OUTLINE_BLUR = 0.7  # pixels: the sharpest outline that a camera gives
EDGE_WIDTH, EDGE_WIDTH_OFFSET = 0.8, 0.2  # from an edge's height / slope to its Gaussian's width

# Teaching: several photographs under one label

POOL_FIT = 0.8  # a photograph that fits a view less well is a view of its own; each costs time
FAINT_MATCH = 0.35  # a score from which two photographs may still show one look
USUAL_AGREEMENT, VARIED_AGREEMENT = 0.75, 0.55  # between those; the bars fall from one to the other
VARIED_DEVIATIONS, VARIED_LEAST_AGREEMENT = 2.05, 0.3  # to these
# Each further view is another chance to be wrong, and raises the bar again.
FEW_VIEWS, VIEW_TAIL = 4, 0.2
FRAME_FIT = 0.6  # a looser alignment would add its error to every match
MOST_VIEWS_TRIED = 16  # for each photograph, so that teaching time grows only with their number
MIN_OVERLAP = 0.5  # of a match and a mask, as a share of the smaller: the mask picks the object
POSE_PIXELS, POSE_DEGREES = 5, 4  # how far a given pose may be from the aligned one
CROWDED = 1.5  # an outline this many times the object's area holds other things too
FOOTPRINT_SLACK = 0.1  # of an object's size: how far another specimen may reach beyond it
LIGHT_ROUNDS, LIGHT_OUTLIER = 6, 3  # matching two photographs' light; in median errors
SCATTER_BLUR = 1.5  # pixels over which the variance between photographs is averaged
USUAL_VARIANCE, LEAST_VARIATION = 4, 0.02  # times the median, and grey: trusted in full

# Teaching: turntable series

ALIKE_VIEWS = 0.8  # share of edges in common for one turntable view to vote for another
ALIKE_ACROSS, ALIKE_ALONG, ALIKE_SINE = 0.8, 3, 0.4  # when two edge points are the same; in steps
UNLIKE_VIEWS = 0.4  # the share below which two views get a morph between them; each costs time
NARROW_GAP = 10  # degrees; views that are no farther apart get no morph
FLOW_PIXELS = 45  # across the object, in the plane where its motion is fitted
MORPH_AGREEMENT = 0.5  # correlation of a morph's two halves; with less, they show different things

# Teaching: points for voting and snapping

CELLS_ACROSS = 19  # on an object; more tell it from clutter better, and cost as their cube
SOLID_CELLS_ACROSS = 11  # a solid never matches exactly, so it needs less detail
SMALL_CELLS_ACROSS = 6  # a small part takes cells of four pixels if it is this many across
CLEAR_VOTES = 0.77  # a mean response below which a pattern blurs in the cells, and gets finer ones
FINEST_CELLS = 0.4  # of the usual size; finer ones would need more angles than are tried
LEAST_RELIEF, RELIEF_OVER_GREY = 0.1, 6  # grey, and times the variation that the plane shows
LEVEL_RELIEF = 0.85  # of the usual relief; it is cut off there, lest its ripples vote
PATTERN_KEPT = 0.7  # of a pattern's contrast, in the plane in which it is refined
MOST_ELONGATION = 4  # a longer object gets no finer grid, for the sake of time
MIN_PLANE_CONTRAST = 0.15  # grey; with less, fine texture has blurred away and a finer plane serves
TAUGHT_FLOOR = 0.004 * WHITE  # gradients below this are taken for noise
ABOVE_NOISE = 1.2  # noise deviations from which a gradient would show in another photograph
STRONG_ENOUGH = 0.25  # of the strongest gradient: kept, however noisy the photograph
RIVAL_BLOCK, RIVAL_COST = 3, 0.7  # a point is discounted by 1 + cost * better points in its block
VOTER_STRENGTH, EDGE_STRENGTH = 0.25, 0.3  # powers of contrast; low, as strong parts may be hidden
RARITY_FAVOUR, RARE_SHARE = 0.35, 0.1  # a power, and a floor under shares; more favours faint edges
VOTER_GROUND, EDGE_GROUND = 0.2, 0.4  # share of ground from which a gradient's sign is unknown
VOTER_ONE_WAY = 0.45  # how far a cell's gradients must agree in sign, as those of a line do not
SIGNED_BONUS = 1.2  # a voter with a sign tells more
VOTER_COVER, EDGE_COVER, POINT_COVER = 0.25, 0.1, 0.2  # least share of a pixel on the object
VOTER_INSET, EDGE_INSET = 0.3, 1  # cells, and steps, from the photograph's border
ON_EDGE = 0.66  # steps from the crest of an edge

# Teaching: points for refining

COARSE_STEP, SOLID_COARSE_STEP = 0.51, 0.76  # of the voting plane's; coarser forgives more
FEWEST_ROWS = 5  # of a strip, in the planes of its points; its border takes four
POINT_INSET, SHRUNKEN_POINT_INSET = 1.4, 1.9  # steps; shrinking smears the border inwards
FAINT_SLOPE = 0.002  # grey a step, added so that plain pixels have an order too
NEAR, AROUND, CALM_SLOPE = 2, 7, 0.01  # a point's slope counts against its surroundings'; steps
LATTICE_SHARE = 0.3  # of the points lie on a lattice, to check the grey of plain parts
RIM_DEPTH = 2  # steps inside a pattern's outline, at which a point is half as likely to be chosen
SOME_GROUND = 0.02  # share of ground from which a point lies on the outline
INNER_WEIGHT = 0.5  # added to a fine point's relative arm; less favours angle over position
ENOUGH_INFORMATION = 0.8  # of the best plane's, for a coarser and quicker one to be used
GRADIENT_NOISE = 0.5  # deviation of a gradient, in those of the pixels
PATCH_FLOOR = 0.002  # of the mean gradient energy; a patch with less gets no full say
PATCH_GRAIN = 6  # times the noise's gradient energy, for a patch to count half
PATCH_RIDGE = 0.02  # keeps a direction that no patch fixes from taking all the weight

# Teaching: gist, portrait and colour

GIST_ACROSS = 21  # pixels; more tell look-alikes apart, and fewer forgive more
GIST_STEP, LEAST_ACROSS = 2, 13  # a step that forgives a pixel, unless it leaves fewer than these
# Steps from the photograph's border; cover well inside the outline.
GIST_INSET, GIST_INNER = 1.3, 0.7
BLANK_GIST = 0.2  # of the voting plane's gradients; with less, a gist shows only aliasing
DIRECTION_RIDGE = 0.05  # bounds the weight of a rare direction
LINE_SHARE = 0.25  # of what it encloses, for a thin figure to be a drawn outline
SYMMETRY_BLUR, SYMMETRY_CONTRAST = 1.0, 0.12  # steps, and the share of contrast that a mark needs
BRIGHTNESS_FAVOUR = 5  # times as much contrast in colour, before brightness is given up
GLINT_AREA = 100  # pixels
GLINT = 8  # times the range of nearly all pixels, beyond which the rest are clipped

# Teaching: landmarks

LANDMARK_ZOOMS = 1.0, 0.8, 0.64  # of the portrait; they span the gap between two planes
RING_PITCH, AXIS_PITCH = 0.35, 0.35  # between tilts, in the logarithm of the foreshortening
TILT_ZOOM = 0.35  # the power of its foreshortening that enlarges a tilted view; 0.5 keeps its area
LANDMARK_FLOOR = 0.015  # grey, of a second difference
LANDMARK_UNKNOWN = 0.3  # share of a landmark that may lie beyond the photograph
MOST_LANDMARKS = 80  # at one distance; a tilted view has less area, and fewer
SMALL_HOLE = 0.05  # of the object; such a hole is as good as a mark
INNER_LANDMARK, TEXTURED = 0.85, 24  # a share on the object, and how many such a view needs

# Teaching: snapshots

FEWEST_SNAPSHOTS, CLUTTERED_SHARE = 8, 0.3  # views of a label, and those with no plain backdrop
SNAPSHOT_ACROSS = 40  # pixels of its plane
BOX_MARGIN, BOX_SAY = 0.06, 0.6  # of half a box is ground; the power of what a pixel's place says
# A pixel is first taken for the object's with the chance peak - fall * (|x|^p + |y|^p)^q, where x
# and y run from -1 to 1 across its box.
BOX_PEAK, BOX_FALL, BOX_SQUARENESS, BOX_POWER = 1.25, 1.2, 2.5, 0.8
BOX_CHANCES, MARGIN_CHANCE = (0.02, 0.9), 0.005  # its limits, and its value in the margin
PALETTE_ROUNDS, MASK_SHARPNESS = 4, 1.5
COLOUR_ODDS = -4, 3  # the most nats that one pixel's colour says, either way
SHADE_BLUR = 0.45  # bins, for the light to vary a little
SHARED_COLOURS = 0.9  # Bhattacharyya coefficient of object and ground, from which colour is no use
LEAST_FIGURE = 0.15  # of its box; with less, the colours have failed in that snapshot
GROUND_ODDS = 8  # a scene has far more ground than a box
SHARE_BLUR, NEAR_BLUR, AROUND_BLUR = 0.7, 2, 4  # pixels of the plane
NEAR_GAIN, AROUND_GAIN = 2, 3  # on the blurred masks, so that they are full on the outline
LEAST_AROUND = 0.2  # the weight from which a point is kept
SNAPSHOTS_TRIED = 16  # sought by the others, to see how alike they are
USUAL_LIKENESS = 0.25  # the quantile of those that sets the bar
HAND_ANGLES, HAND_SCALES = (-35.0, 35.0), (0.8, 1.25)  # between those
SNAPSHOT_BAR, BAR_FOLLOWS = 0.65, 0.45  # a likeness, and how far it follows that of the others

# The scene

ROUNDING_NOISE, ROUNDING_SLOPE = 30, 60  # floors under noise and gradients, for clean drawings
FULL_CONTRAST, LEAST_ROUNDING = 4, 0.02  # they shrink once the bulk is under 1/4 of the range
HEAVY_NOISE = 0.1 * WHITE  # the floor under gradients rises no further, lest it drown the edges
BUSY_SLOPE = 2  # floors from which a gradient shows that an object may be near
NOISE_DECAY = 1.5  # a plane's noise falls with this power of its step
REGION_MARGIN = 12  # steps read beyond an object at the edge of a region

# Propose

GRID_PITCH = 0.95  # cells that a typical voter moves between angles or scales; finer is slower
SIGNED_SHARE = 0.6  # of the response to a direction; the rest is that to its orientation
MIN_VOTES, SURE_VOTES = 0.25, 0.55  # of those that the template itself gets
FARTHEST_DRIFT = 30  # degrees out of range, from which a pose is not brought back
CELLS_PER_PEAK = 44  # limits the peaks that one view passes on; each costs a snap
SOLID_PEAKS = 0.4  # of that, as the views of a solid make up for each other
CROWDING = 0.3  # with more views and scales each passes on fewer, by this power of their number
SPARE_PEAKS = 8  # so that a tiny scene has some
UNRECORDED_VOTES = 0.6  # of a peak's, assumed for a neighbour that has too few to be on record
PROMISING_VOTES = 0.36  # a share that clutter seldom reaches; worth snapping from round about
SNAP_KEEPS_PROMISE = 1.1  # agreement over the share of votes, from which one snap is enough
OUTSTANDING_PEAKS = 0.04  # of those that are passed on; only so many may be promising
NUDGE = 1.2  # steps from which it is tried again
EDGE_SOFTNESS = 1.5  # makes an edge's offset about linear, for sharp and soft edges alike
GAP_COST = 0.6  # of a point's agreement, for each squared step from its edge
SNAP_GIVE_UP = 0.55, 0.8, 0.92  # of the least agreement, before each move; later is slower
SNAP_OVERSHOOT = 1.3  # offsets saturate, so a plain move falls short
MIN_AGREEMENT = 0.25  # share of edges that agree, at the default minimum score
SAME_POSE, SAME_PLACE = 0.06, 0.35  # in radii of the object
PER_PLACE, OUTCLASSED = 4, 0.7  # proposals kept at a place, down to this share of the best
# A pattern fits about as well a period aside, so more are kept of those that agree this well.
TIED_AGREEMENT, TIED_PER_PLACE, OUTCLASSED_TIE = 0.45, 120, 0.7
PATTERNED = 2.8  # voting steps in a step of the gist, from which a view is taken for a pattern
CLEAR_RELIEF = 0.55  # the agreement from which a proposal in relief is tried at other phases
PHASED_PER_PLACE, OUTCLASSED_PHASES = 6, 0.8  # a square outline fits in four ways
PHASE_SHIFTS, PHASE_TURNS = 2, 1  # to either side
ROUND_RELIEF, ROUND_PHASE_SHIFTS = 1.2, 1  # steps by which its radius varies; it takes every turn
ECHOING_SCORE, ECHO_SHARE, ECHO_REACH = 0.9, 0.5, 0.8  # its echoes score less, within these radii
HOPEFUL_LEADER, HOPEFUL_SIDE = 0.8, 0.9  # of the minimum score, for related views to be tried
RANKED_AGREEMENT = 0.4  # below it, a proposal is not worth a look at its colour
OFF_COLOUR = 0.25  # off the rank of a proposal that has another colour all over
LEADERS_PER_PLACE, OUTCLASSED_LEADER = 3, 0.85
FOLLOWERS_A_ROUND = 12  # a long run is sampled, and then searched near its best
PARALLAX = -0.33, -0.2, -0.07, 0.07, 0.2, 0.33  # radii that features move to the next view

TILT_CELLS, WIDEST_PITCH = 1.5, 0.22  # times as large under tilt, up to this pitch in radians
SIZE_FAVOUR = 0.15  # the power of its size by which a tilted proposal ranks higher
TILT_PITCH = 1.2  # between the tilts that vote, in that between the angles

# Propose by matching

MATCHING_COST = 30  # votes for each pixel of its planes
VOTING_FAVOUR = 4  # times as slow, before voting is given up; it is the surer
ZOOM_REACH = 1.15  # how much smaller than any landmark a feature may be
LINK_LIKENESS = 0.84  # the cosine of two descriptions; lower finds more, and takes longer
SEED_LIKENESS, SURE_LIKENESS = 0.88, 0.94  # for a feature's best link, or another, to start a map
LINK_MARGIN = 0.07  # behind a feature's best link; a repeated mark needs several
LINK_ZOOM, LINK_DEGREES = 1.25, 25  # how far out of range a single link may be
MANY_LINKS = 6, 16  # from more than chance gives, to a sure sign
LINKED_PER_PLACE, OUTCLASSED_LINKS = 8, 0.25  # as `PER_PLACE` and `OUTCLASSED`
WHOLE_FEATURE = 0.4  # radii of the view, from which a feature needs no support
LEAST_SUPPORT = 3  # places that agree on a map

# Propose by anchoring

FLEET_COST = 3000  # angles that must vote, before a fleet takes their place; voting is the surer
FLEET_PITCH = 0.06  # between its scales, in their logarithm
ANCHORED_RADIUS = 15  # steps of two pixels or more; a smaller part would be missed, and votes
RICHLY_TEXTURED = 64  # inner landmarks; with fewer, matching alone misses some in clutter
ANCHORS = 8  # for each view; one must lie on a clean edge
ANCHOR_CALM, ANCHOR_GAP = 2.2, 8  # steps over which its edge should be straight, and to the next
ANCHOR_CROWDING = 0.3  # the squared sine of a bend that is as bad as sharing another's place
BEARING_REACH, SLOT_PITCH = 40, 2.0  # steps; an anchor's angle is too unsure for more
BEARING_TURN = 8  # steps between two points that differ as much as a right angle
BEARING_WIDTH = 0.7  # orientations, either way, that an edge bears out
CREST_SIDE, CREST_SURROUND = 4, 5  # steps to either side of an edge, and across a window there
CREST_RATIO = 2.0  # times the RMS gradient in the calmer; lower clogs clutter
LEAST_BEARINGS = 0.47  # the share that must be borne out; lower finds more that are covered
SITES_A_HIT, SPARE_HITS = 2, 1000  # limit the hits that are passed on; each costs a snap

# Albums

ALBUM_COST = 150  # votes for each pixel; snapshots vote too if that costs less
STENCIL_TURN, STENCIL_ZOOM, SCALES_A_PLANE = 0.26, 0.16, 3  # radians, and the logarithm of a scale
STRAY_COLOUR, USUAL_DOUBLED = 0.45, 0.5  # make the two correlations sums
SURROUND = 0.7  # of the colours round a blob count against it
FAINT_BLOB, CLEAR_BLOB, SPOTS_A_SIZE = 0.01, 0.3, 0.3  # the last is for each object's area
SNAPSHOTS_A_SPOT = 20
# Each round: the climbs, the guesses kept at a spot, and how far below the bar a spot may be.
SNAPSHOT_ROUNDS = (0, 8, 0.25), (1, 2, 0.15), (2, 1, 0.15)
SNAPSHOT_SPANS = 1.5, 1.5, 0.1, 0.06  # of a climb: pixels, radians and a share of the scale
SHADING_SAY = 0.5  # beside colour and edges
POLISHED_LIKENESS = 0.93  # from which a scene is taken to show the very side
SNAPSHOT_ERROR = 0.5  # of the object's arm, for each unit of likeness that is lacking

# Refine

MAX_ITERATIONS = 10
COARSE_TOLERANCE, FINE_TOLERANCE = 0.05, 0.02  # steps; a smaller move ends the loop
LOOSE_TOLERANCE = 0.1  # the same where the fit is no copy's, and its errors are larger
FIRST_HOPE, HOPE_RISE = 0.3, 0.15  # the share of the least fit that each iteration must reach
STALLED = 1.005  # a fit that grows by less has settled
GROUND_PROBE = 2.5  # steps outwards from an outline point to where its ground is read
GUESS_POWER, GUESS_FLOOR = 3, 1e-4  # a patch's say in the first light: r^2 to this power, plus this
GUESS_OUTLINE_COST = 200  # the ground's grey is unknown, so outline patches have little say
FLAT_GREY = 0.006  # a deviation of taught grey below which a patch has little say either
FIT_NOISE = 4  # noise variances; a plain patch that fits within them keeps its say
TYPICAL_ROUNDS = 4  # of reweighting, for the error of the patches that are in view
OWN_VARIANCE = 0.3  # share of a patch's own error in its points' variance; the rest is the typical
GROUND_DOUBT = 0.1  # variance of the outline's place in squared steps, where the ground has changed
OUTLIER = 4  # deviations at which a point's weight is a quarter
GAIN_PRIOR, SLOPE_PRIOR, BLUR_PRIOR = 0.25, 0.05, 0.05  # of the gain; hold what points leave open
SPARE_GAIN = 60  # chi-squared from which a deformation is fitted
SPARE_MOVE, SPARE_MISFIT = 0.03, 0.4  # steps that it must move the points, and more for each misfit
LEAST_SPREAD = 0.1  # bounds the claimed precision on a perfect copy

# Verify

EDGE_SPREAD = 0.5  # a patch on one side of a sharp edge varies little, yet feels the edge
# Of the gain, and of noise variance: floors under a spread.
LEAST_CONTRAST, NOISE_SHARE = 0.01, 0.01
STEEPNESS_A_VARIANCE = 4  # the most squared gradient that a patch is credited with
NOISE_FORGIVEN = 0.5  # noise variances that are no error; interpolation smooths the rest away
OFFSET_COST, OFFSET_FORGIVEN = 0.5, 0.05  # of a patch's mean error; the second in units of gain
ENOUGH_SEEN = 0.5  # of a patch within the scene, for it to count in full
OUTLINE_PATCH = 0.05  # mean share of ground from which a patch lies on the outline
LOST_OUTLINE = 0.6  # likeness of an outline against ground of the object's own grey
FAINT_OUTLINE = 0.003  # of the steepest patch's squared gradient: half way to lost
CLEAR_TEXTURE, SUNK_NOISE = 0.04, 1.0  # grey a step, and the share of noise variance that hides it
LIKENESS_POWER, SOLID_LIKENESS_POWER = 4, 3  # from a little aside, nothing matches exactly
NEIGHBOUR_FALLOFF = 11.5  # halvings of a neighbour's say over the mean squared radius

NEAR_COPY = 0.75  # a fit from which the pose of `refine` is not questioned
POLISHED_FIT, POLISHED_AGREEMENT = 0.45, 0.95  # below both, the gist alone gives the final pose
# Mean squared likeness: below, the light is too unsure to look for ground; above, there is none.
BARE_FITS = 0.15, 0.9
GROUND_ROUNDS = 3  # of dropping greys beyond two deviations
BARE_GREY = 0.2  # of the object's contrast: how near to the ground's grey a bare patch is
# The same for an outline that is lost in the object's own grey.
MERGED_COST, MERGED_GREY = 0.6, 0.25
BARE_COST, BARE_SPECIMEN_COST = 2.0, 1.0  # off a fit and off an agreement, for being bare all over

GIST_FAINT = 0.1  # of the strong edges' energy: an edge with less counts for less
GIST_SIGNED = 0.3  # of an agreement; highlights and shadows change signs, but not directions
PLAIN_SHARE = 0.35  # of an edge's energy, below which its opposite is plain
MISSING_COST, EXTRA_COST = 0.5, 0.5  # off an agreement, for all edges missing and as many extra
REVERSED_SHARE, NEGATIVE_COST = 0.5, 6  # of the inner edges, and the cost of each one beyond it
OTHER_GROUND = 0.5  # what an outline of the opposite sign counts for
COMMON_EDGE = 0.4  # agreement from which an edge begins to count as shared
HOPEFUL_AGREEMENT = 0.7  # of the least, for a proposal to be refined as a specimen
IN_COMMON = 0.18  # of a gist's edges, for refining to be worth it; more loses covers
CHANCE_EDGES = 0.4  # snapped edges that agree beyond this share count as in common
HOPEFUL_COPY = 0.49  # the same for the agreements of its gist and its snapped edges together
WORTH_CLIMBING, CLIMBERS = 0.8, 2  # of the minimum score, and how many at a place
CLIMB_FROM_STEP, CLEAR_SCORE = 2, 0.6  # a finer gist adds nothing to `refine`, except near the bar
CLIMB_ZOOM = 0.05  # the most by which a specimen's size is changed
ZOOM_MARGIN = 0.05  # of agreement above the bar, from which its size is left alone
CLIMB_SPAN, CLIMB_ROUNDS = 0.5, 4  # in steps of the gist

LEAST_DEVIATIONS = 2.6  # above chance, in a calm scene; lower finds more, and more by chance
LEAST_AGREEMENT = 0.6  # however much an object can prove; look-alikes are no matter of chance
NEAR_MISS = 1.7, 2.7  # deviations that show how much a scene gives by chance
FEW_LABELS = 40  # beyond these the bar rises, as it does with a label's views
FEW_MISSES, CHANCE_TAIL = 20, 0.45  # the bar rises by the tail times log(1 + misses / few)
COPY_BAR, SMALL_PART_POWER = 0.5, 0.28  # the fit of a half-hidden copy; its rise as points grow few
TINY_SIZES, TINY_AGREEMENT = (16, 28), 0.8  # pixels; so few show no difference between specimens
SOLID_SURCHARGE = 0.03  # on the bar of a solid's view, whose fit is judged more mildly
SHEAR_SCORES, SHEAR_SURCHARGE = (0.3, 0.55), 0.08  # a solid's that get a second look, and its cost
LEAST_ELEMENTS = 2.5  # of edge in view; a bare corner has fewer
ROUND_DISCOUNT = 0.35  # deviations, as a round part has no angles at which to be lucky
LINKED_BAR = 0.65  # of a copy's bar, with many links
TILT_DEVIATIONS, TILT_ELEMENTS, TILT_FIT = 0.9, 3.0, 0.07  # more, as tilts make other shapes fit
HIGHEST_BAR = 0.9  # so that the simplest shape can still be found

DARK_SHARE = 0.12  # of white is added to all, so that dark pixels have little colour
LAMP_WARMTH, LAMP_TINT = 0.7, 0.35  # of chromaticity: what another lamp may change
SCENE_WARMTH = 0.5  # the most of that warmth which the look of a scene rules out
SAME_COLOUR, OTHER_COLOUR = 0.25, 0.6  # distances in chromaticity
COLOUR_FORGIVEN, COLOUR_FATAL = 0.15, 0.65  # shares of an object in another colour

# Select

MIN_SCORE = 0.5  # what either form of evidence scores at its bar
RIVAL_SCORE = 0.7  # of the minimum score, for a hypothesis to count in `probability`
SURE_SCORE = 0.7  # below it, a match may be part of an object outside the angle range
# Once `max_matches` proposals have this agreement and then this score, faint ones are skipped.
CLEAR_AGREEMENT, UNBEATEN_SCORE = 0.6, 0.85
OUT_OF_RANGE = 0.04  # off a score, so that a symmetric part is reported at an angle in range
SIZE_BONUS = 0.08  # of score, for twice the edges: a whole goes before its part
EVIDENCE = 60.0  # nats for each unit of squared score, between rivals that are not close
UNTRIED_EVIDENCE = 40.0  # the same, against a label that was not tried at a place
UNTRIED_SCORE = 0.4  # the least at which such a label counts
CLOSE_RIVAL, MOST_RIVALS = 0.2, 6  # score behind the first, for rivals to be compared by portrait
OTHER_ANGLE = 15  # degrees from which a pose of the same object is a rival
TURNED_PORTRAIT = 0.25  # of the portraits' evidence counts between one label's angles, with scores
RIVAL_CORRELATION = 40  # pixels of a residual that are worth one sample
RIVAL_FLOOR = 0.02  # of the gradient energy is left even by a copy, through interpolation
GROUND_RIDGE = 0.1  # keeps the outline from explaining much that the grey does not
COLOUR_EVIDENCE = 60.0  # nats against a rival that has another colour all over
UNHIDDEN_SCORE = 0.8  # such a match explains even those of its patches that fit poorly
VISIBLE_PATCH = 0.2  # of the best patch's support; a lesser match explains only these
EXPLAINED = 0.5  # share of a hypothesis that better ones may explain before it is dropped
# The same if it may rest on repeated marks: links proposed it, or it is weak beside a true copy.
EXPLAINED_REPEAT = 0.3
OVERLAP_REACH = 1.5  # radii beyond which two hypotheses cannot share a patch

# Reporting

CORRELATION, SHRUNKEN_CORRELATION = 2.3, 4.5  # neighbouring errors are alike: points per sample
PIXELATION = 3e-4  # the share of information that a disc's pixels feign about its angle
GRAIN_DOUBT = 1.5  # the same for noise in the taught gradients, in their own share
SMALL_MOVE, POLISH_LOSS = 0.1, 0.02  # a longer polish, in gist steps, may lose this agreement
WOBBLE_NOISE = 1.0  # of the patches' pull that noise alone would give, which is no wobble
WOBBLE_ERROR = 2.0  # the error of a pose, for each pixel by which its patches are out of place
CLEAR_WOBBLE, ASTRAY_ERROR = 0.2, 1.0  # pixels; the error then, in gist steps for each misfit
GIST_ERROR = 0.3  # gist steps, for a pose that rests on the gist alone
PARALLAX_ERROR = 25  # for each pixel of the rim's deformation, times the squared misfit
DEFORMED_TURN = 0.1  # radians for each unit of deformation, which turns each axis differently
LIKELY_ANGLE = 0.02  # odds from which another angle counts in the standard errors
SAME_VIEW = 0.97  # a score from which a scene is taken to show the very view
NEIGHBOUR_GAP = 0.18  # radii between two such poses, from which the worse fit has much less say
SAME_TURN = 0.5  # radians between the poses of two views that may be interpolated

# Dividing the work

BAND_CELLS = 10_000  # so that a band's responses stay in the second-level cache
BAND_PIXELS, BAND_ROWS = 60_000, 60  # the same for features, and the fewest rows
CELLS_A_CALL = 2_000_000  # some tens of milliseconds, so that Ctrl-C is seen
HYPOTHESES_A_THREAD, HYPOTHESES_A_CALL = 4, 1000
REFINEMENTS_A_CLIMB = 5
MATCHES_A_CALL = 200

# Tracing a match's edges, for pictures

EDGE_IN_PLACE = 0.75  # the least cosine between its normal and the scene's
EDGE_REACH = 0.6  # steps that it is drawn to either side
