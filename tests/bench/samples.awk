# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Reads samples for the awk program that follows it. Their fields, between tabs:
#   CASE SIDE ROUND METRIC VALUE
#   CASE "target" ratio|ours METRIC LIMIT
# A figure that is missing is -1.

function median(name, side, metric,    n, j, sorted, value)
{
	for (n = 1; (name, side, metric, n) in sample; n++) {
		value = sample[name, side, metric, n]
		for (j = n; j > 1 && sorted[j - 1] > value; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = value
	}
	return n > 1 ? (sorted[int(n / 2)] + sorted[int((n + 1) / 2)]) / 2 : -1
}

function ratio(name, metric,    baseline)
{
	baseline = median(name, "baseline", metric)
	return baseline > 0 ? median(name, "ours", metric) / baseline : -1
}

# Sets low and high to the least and greatest ratio of any one round.
function spread(name, metric,    n, value)
{
	low = high = -1
	for (n = 1; (name, "baseline", metric, n) in sample; n++) {
		if (!sample[name, "baseline", metric, n])
			continue
		value = sample[name, "ours", metric, n]
		value /= sample[name, "baseline", metric, n]
		if (low < 0 || value < low)
			low = value
		if (value > high)
			high = value
	}
}

function missed(name, metric,    got)
{
	if (!((name, metric) in limit) || limit[name, metric] == "-")
		return 0
	if (judged[name, metric] == "ours")
		got = median(name, "ours", metric)
	else
		got = ratio(name, metric)
	return got < 0 || got > limit[name, metric] + 0
}

BEGIN { FS = "\t" }

!($1 in is_case) { is_case[cases[++nr_cases] = $1] }

$2 == "target" {
	judged[$1, $4] = $3
	limit[$1, $4] = $5
	next
}

{
	if (!($4 in is_metric))
		is_metric[metrics[++nr_metrics] = $4]
	if (!($2 in is_side))
		is_side[sides[++nr_sides] = $2]
	sample[$1, $2, $4, $3] = $5 + 0
}
