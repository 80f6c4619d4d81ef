"""Every constant of an interval that was chosen by simulation, with its reason.

After changing one, run `python -m benchmarks.error_rates --write`.
"""

# Errors without a limit. The extra unit is the worst one seen, stretched where the tail is heavy.
STRETCH = 2.5  # enough for errors as heavy-tailed as Student's t with 3 degrees of freedom
FURTHEST = 5.0  # the most that it is stretched; beyond this nothing could pass
NORMAL = 3.0  # the unevenness of squared normal errors; a sample that shows less is not taken at its word
SMALL = 30  # units; fewer do not show how extreme one can be
FEWEST = 6  # units; fewer say nothing of how large an error can be
UNKNOWN_REACH = 5  # standard deviations, for a unit of a team's own metric that sets no limit to one
LINKED = 200  # rows; fewer do not show that large errors go with an outlying truth, which steadies R²

# Two models. The extra unit is the largest difference seen.
FEW_PAIRS = 150  # units, at which it is doubled: unstretched, 100 pairs gave 5% false passes
SQUARED_PAIRS = 0.4  # and this is added for squared errors, of which wages hide larger ones
HIDING_PAIRS = 300  # units; with fewer, log loss takes a confident mistake, or gave 7% false passes
FEWEST_BEYOND = 25  # units past a quantile; resamples of fewer do not show how far its tail goes
RESAMPLED_REACH = 3  # standard deviations of a unit, where resamples hide the units themselves

# Bias, which a small test set gives to mAP above all.
DRIFTS = 2  # resamples hold nothing that the test set lacks, so they show about half of a bias
RARE_CLASS = 0.37  # what they miss for a class in one image, as a share of the square root of mAP
RARE_FADING = 1.65  # and the power of the number of images by which that fades
FEWEST_ALARMS = 5.0  # in an unseen image: they come in bursts, of which a test set may show none

# A judge that trusted grades correct.
PER_STRATUM = 20  # trusted grades; each stratum's mean costs some, so smaller ones narrow nothing
MOST_STRATA = 10

# Label maps. The extra image is wrongly given to one class throughout.
DAMPING = 3  # a bound is about so many such images out, and each lowers an overlap by less than the last

# Pictures on the page.
MOST_SHAPES = 80  # drawn on one

# Time.
BLOCKS = 10  # stretches of time: more would be less independent, and fewer leave the spread unsure
FEWEST_BLOCKS = 1.5  # in effect; fewer show nothing of other times
BURSTS = 6.0  # a few bursts of errors understate how long one lasts; at 0, false passes reached 11%
THINNING = 0.75  # the extra unit grows by this power of the design effect; at 1, power falls below 50%
TICKS = 1024  # distinct times that are kept, enough to cut blocks of like size

# The search for dependence.
SCALES = (BLOCKS, 4 * BLOCKS, 16 * BLOCKS)  # stretches within which errors may be alike, beside single ticks
FALSE_ALARMS = 0.04  # shared by all the tests; they overlap, so independent rows lose under 5 points of power

# Planning from a pilot, so that a size that promises 80% power gives it.
TAIL_GROWTH = 0.5  # the worst error grows by this power of the size, as a stretched heavy tail's does
PILOT_DOUBT = 1.5  # over the root of its size: the share that is added since its spread may be low by luck
TAIL_DOUBT = 2.0  # or, if more, times the part of the variance that its worst error would make up

LUCKY_MAXIMUM = 0.8  # the bias of KS, in units of (1 / positives + 1 / negatives) to the power 2/3
