"""The passes over sorted scores that give areas, their slopes and the counts at thresholds."""

import cython
from cython.cimports.tolok.kernels.arrays import Float, Floats, FloatsOut, Index, Ints, SpacedRows
from cython.cimports.tolok.kernels.ranks import AreasOut, Segments


def sweep(score: Floats, weight: SpacedRows, segments: Segments, out: AreasOut) -> None:
    """Lower the threshold through each segment, which holds its sorted negatives, then its sorted positives.

    `out` gets, per resample and segment: the weight of the pairs in the right order, the weighted sum of
    the precision at each positive, and the weights of the positives and of the negatives.
    """
    with cython.nogil:
        for draw in range(weight.shape[0]):
            for segment in range(segments.shape[0]):
                start: Index = segments[segment, 0]
                split: Index = segments[segment, 1]
                negative: Index = split - 1
                positive: Index = segments[segment, 2] - 1
                tp: Float = 0
                fp: Float = 0
                ordered: Float = 0
                precisions: Float = 0
                while positive >= split:
                    cut: Float = score[positive]
                    above: Float = 0
                    tied: Float = 0
                    found: Float = 0
                    while negative >= start and score[negative] > cut:
                        above += weight[draw, negative]
                        negative -= 1
                    while negative >= start and score[negative] == cut:
                        tied += weight[draw, negative]
                        negative -= 1
                    while True:
                        found += weight[draw, positive]
                        positive -= 1
                        if positive < split or score[positive] != cut:
                            break
                    ordered += above * tp + tied * (tp + found / 2)
                    tp += found
                    fp += above + tied
                    if tp > 0:
                        precisions += found * tp / (tp + fp)
                below: Float = 0
                while negative >= start:
                    below += weight[draw, negative]
                    negative -= 1
                out[0, draw, segment] = ordered + below * tp
                out[1, draw, segment] = precisions
                out[2, draw, segment] = tp
                out[3, draw, segment] = fp + below


def placements(score: Floats, weight: SpacedRows, segments: Segments, out: FloatsOut) -> None:
    """For each outcome, the weight on the other side that it is in the right order with. Ties count half."""
    with cython.nogil:
        for segment in range(segments.shape[0]):
            start: Index = segments[segment, 0]
            split: Index = segments[segment, 1]
            end: Index = segments[segment, 2]
            beyond: Index = start
            level: Index = start
            passed: Float = 0
            for at in range(split, end):
                while beyond < split and score[beyond] < score[at]:
                    passed += weight[0, beyond] / 2
                    beyond += 1
                while level < split and score[level] <= score[at]:
                    passed += weight[0, level] / 2
                    level += 1
                out[at] = passed
            beyond, level, passed = end - 1, end - 1, 0
            for at in range(split - 1, start - 1, -1):
                while beyond >= split and score[beyond] > score[at]:
                    passed += weight[0, beyond] / 2
                    beyond -= 1
                while level >= split and score[level] >= score[at]:
                    passed += weight[0, level] / 2
                    level -= 1
                out[at] = passed


def precision_slopes(
    score: Floats, weight: SpacedRows, segments: Segments, out: FloatsOut, own: FloatsOut
) -> None:
    """The slope of each segment's summed precisions in each outcome's weight.

    `own` gets, for each positive, how much its precision rises per unit of weight that it adds itself.
    """
    with cython.nogil:
        for segment in range(segments.shape[0]):
            start: Index = segments[segment, 0]
            split: Index = segments[segment, 1]
            end: Index = segments[segment, 2]
            negative: Index = split - 1
            tied: Index = end - 1
            tp: Float = 0
            fp: Float = 0
            for at in range(end - 1, split - 1, -1):
                while negative >= start and score[negative] >= score[at]:
                    fp += weight[0, negative]
                    negative -= 1
                while tied >= split and score[tied] >= score[at]:
                    tp += weight[0, tied]
                    tied -= 1
                # For now: the precision here, and one over the weight that it is a share of.
                own[at] = 1 / (tp + fp) if tp > 0 else 0
                out[at] = tp * own[at]
            # An outcome counts in the precision of every positive that scores no higher.
            gain: Float = 0
            loss: Float = 0
            negative, tied = start, split
            for at in range(split, end):
                while negative < split and score[negative] < score[at]:
                    out[negative] = -loss
                    negative += 1
                while tied < end and score[tied] <= score[at]:
                    loss += weight[0, tied] * own[tied] * out[tied]
                    own[tied] *= 1 - out[tied]
                    gain += weight[0, tied] * own[tied]
                    tied += 1
                out[at] += gain
            for at in range(negative, split):
                out[at] = -loss


def counts_at_positives(
    score: Floats, weight: SpacedRows, split: Index, thresholds: FloatsOut, tp: FloatsOut, fp: FloatsOut
) -> Index:
    """Write the weight that each distinct score of a positive flags, highest first, and return their number.

    `score` holds the sorted negatives, and from `split` on the sorted positives.
    """
    negative: Index = split - 1
    count: Index = 0
    hits: Float = 0
    alarms: Float = 0
    with cython.nogil:
        for positive in range(score.shape[0] - 1, split - 1, -1):
            hits += weight[0, positive]
            if positive > split and score[positive - 1] == score[positive]:
                continue
            while negative >= 0 and score[negative] >= score[positive]:
                alarms += weight[0, negative]
                negative -= 1
            thresholds[count], tp[count], fp[count] = score[positive], hits, alarms
            count += 1
    return count


def side_squares(
    unit: Ints, weight: SpacedRows, segments: Segments, totals: FloatsOut, out: FloatsOut
) -> None:
    """For each side of each segment, write the sum over units of their weight there, squared.

    `totals` is zeroed room for every unit.
    """
    with cython.nogil:
        for side in range(2 * segments.shape[0]):
            start: Index = segments[side // 2, side % 2]
            end: Index = segments[side // 2, side % 2 + 1]
            squares: Float = 0
            for at in range(start, end):
                totals[unit[at]] += weight[0, at]
            for at in range(start, end):
                squares += totals[unit[at]] * totals[unit[at]]
                totals[unit[at]] = 0
            out[side] = squares
