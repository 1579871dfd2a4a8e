# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: awk -f table.awk COUNTS RUNS
# Joins the counter's regions with the guest's, which come in the same order,
# and prints a row for each case. Fails if a case misses its target.

function median(values, name, side,    n, i, j, sorted, value)
{
	for (n = 1; (name, side, n) in values; n++) {
		value = values[name, side, n] / operations[name, side, n]
		for (j = n; j > 1 && sorted[j - 1] > value; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = value
	}
	return (sorted[int(n / 2)] + sorted[int((n + 1) / 2)]) / 2
}

function ratio(values, name,    baseline)
{
	baseline = median(values, name, "baseline")
	return baseline ? median(values, name, "ours") / baseline : -1
}

function shown(value, format)
{
	return value < 0 ? "-" : sprintf(format, value)
}

# The lowest and highest ratio of any one round.
function spread(name,    n, ours, baseline, low, high)
{
	for (n = 1; (name, "ours", n) in work; n++) {
		ours = work[name, "ours", n] / operations[name, "ours", n]
		baseline = work[name, "baseline", n] / operations[name, "baseline", n]
		if (!baseline)
			return "-"
		if (n == 1 || ours / baseline < low)
			low = ours / baseline
		if (n == 1 || ours / baseline > high)
			high = ours / baseline
	}
	return sprintf("%.3f-%.3f", low, high)
}

FILENAME == ARGV[1] {
	if ($1 == "region")
		counts[++counted] = $0
	unbalanced += $1 == "unbalanced"
	next
}

{
	split($0, run, "\t")
	if (!(run[2] in target))
		names[++cases] = run[2]
	target[run[2]] = run[3]
	key = run[2] SUBSEP run[5] SUBSEP run[4]
	if (run[6] == "figure")
		split("figure " run[7] " 0 0", count)
	else
		split(counts[++claimed], count)
	work[key] += count[2]
	steps[key] += count[3]
	time[key] += count[4]
	operations[key] += run[6] == "figure" ? 1 : run[7]
}

END {
	if (unbalanced || claimed != counted) {
		print "error: the suite's regions nest, or one was left open"
		exit 1
	}
	row = "%-40s %9s %9s %6s %11s %6s %6s %5s%s\n"
	printf row, "per operation", "ours", "baseline", "ratio", "spread",
		"target", "string", "time", ""
	for (i = 1; i <= cases; i++) {
		name = names[i]
		got = ratio(work, name)
		missed = target[name] != "-" && (got < 0 || got > target[name] + 0)
		misses += missed
		printf row, name, sprintf("%.0f", median(work, name, "ours")),
			sprintf("%.0f", median(work, name, "baseline")),
			shown(got, "%.3f"), spread(name), target[name],
			shown(ratio(steps, name), "%.2f"),
			shown(ratio(time, name), "%.2f"), missed ? "  MISSED" : ""
	}
	exit misses > 0
}
