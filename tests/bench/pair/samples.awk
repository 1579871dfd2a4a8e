# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Reads samples for the awk program that follows it. Their fields, between tabs:
#   about KEY TEXT
#   sample CASE SIDE METRIC VALUE[/OPERATIONS]	one for each round, in order
#   target CASE METRIC RULE LIMIT [OTHER-CASE]
# The rule says what may not exceed the limit:
#   ratio	ours over the baseline
#   ours	ours, to two decimal places
#   against	ours over ours in the other case
#   interval	the low end of the ratio's confidence interval
# or is "equal", for a ratio that must be the limit. What is missing is -1.

# Fills sorted[1..n] and returns n.
function sort_samples(name, side, metric,    n)
{
	for (n = 1; (name, side, metric, n) in sample; n++)
		insert(n, sample[name, side, metric, n])
	return n - 1
}

# The same for the ratio in each round.
function sort_ratios(name, metric,    i, n, baseline)
{
	for (i = 1; (name, "baseline", metric, i) in sample; i++) {
		baseline = sample[name, "baseline", metric, i]
		if (baseline > 0)
			insert(++n, sample[name, "ours", metric, i] / baseline)
	}
	return n + 0
}

function insert(n, value)
{
	for (; n > 1 && sorted[n - 1] > value; n--)
		sorted[n] = sorted[n - 1]
	sorted[n] = value
}

function middle(n)
{
	return n ? (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2 : -1
}

function median(name, side, metric)
{
	return middle(sort_samples(name, side, metric))
}

function quotient(above, below)
{
	return above >= 0 && below > 0 ? above / below : -1
}

function is_timed(name, metric)
{
	return (name, metric) in rule && rule[name, metric] == "interval"
}

# Times drift, so each is compared with its neighbour.
function ratio(name, metric)
{
	if (is_timed(name, metric))
		return middle(sort_ratios(name, metric))
	return quotient(median(name, "ours", metric), median(name, "baseline", metric))
}

# How many of n ratios can be dropped from each end, with the true median still
# between the rest 98 times in 100: the sign test, which assumes no distribution.
function outliers(n,    k, term, tail)
{
	tail = term = 2 ^ -n
	for (k = 0; (tail += (term *= (n - k) / (k + 1))) <= 0.01; k++)
		;
	return k
}

# Sets low and high to the least and greatest ratio of any round; for times, to
# the confidence interval.
function spread(name, metric,    n, dropped)
{
	n = sort_ratios(name, metric)
	dropped = is_timed(name, metric) ? outliers(n) : 0
	low = n ? sorted[1 + dropped] : -1
	high = n ? sorted[n - dropped] : -1
}

# What the rule compares with the limit.
function figure(name, metric,    ours)
{
	ours = median(name, "ours", metric)
	if (rule[name, metric] == "ours")
		return sprintf("%.2f", ours) + 0
	if (rule[name, metric] == "against")
		return quotient(ours, median(other[name, metric], "ours", metric))
	spread(name, metric)
	return is_timed(name, metric) ? low : ratio(name, metric)
}

function verdict(name, metric,    got, most)
{
	if (median(name, "ours", metric) < 0)
		return "not measured"
	got = figure(name, metric)
	most = limit[name, metric] + 0
	if (got < 0 || got > most || (rule[name, metric] == "equal" && got != most))
		return "MISSED"
	return is_timed(name, metric) && high > 1.15 ? "too noisy" : "ok"
}

function has_ratio_target(name, metric)
{
	return (name, metric) in rule && rule[name, metric] ~ /^(ratio|interval)$/
}

# A side's cost above the floor. It is negative if the side is below it.
function excess(name, side)
{
	return median(name, side, cost[name]) - median(name, "floor", cost[name])
}

BEGIN { FS = "\t" }

$1 == "about" {
	if (!($2 in about))
		keys[++nr_keys] = $2
	about[$2] = $3
}

$1 == "target" {
	targets[++nr_targets] = $2 SUBSEP $3
	rule[$2, $3] = $4
	limit[$2, $3] = $5
	other[$2, $3] = $6
}

# A case's cost is the first thing that the counter or the meter says of it.
$1 == "sample" {
	if (!($2 in cost) && $4 !~ /^(idle_kib|credits)$/) {
		cases[++nr_cases] = $2
		cost[$2] = $4
		title[$2] = about["title"]
	}
	if (!($4 in is_metric))
		is_metric[metrics[++nr_metrics] = $4]
	if (split($5, part, "/") == 1)
		part[2] = 1
	sample[$2, $3, $4, ++rounds[$2, $3, $4]] = quotient(part[1] + 0, part[2] + 0)
}
