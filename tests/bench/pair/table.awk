# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: awk -f ../samples.awk -f table.awk SAMPLES
# Prints a pair's results. Fails if a case misses a target.

function shown(value, format)
{
	if (format == "")
		format = value < 100 ? "%.2f" : "%.0f"
	return value < 0 ? "-" : sprintf(format, value)
}

function print_metric(metric,    i, name, row)
{
	row = "%-28s %9s %9s %6s %11s %6s %6s%s\n"
	printf "\n" row, metric, "ours", "in-tree", "ratio", "spread", "target",
		"logic", ""
	for (i = 1; i <= nr_cases; i++) {
		name = cases[i]
		spread(name, metric)
		misses += missed(name, metric)
		printf row, name, shown(median(name, "ours", metric)),
			shown(median(name, "baseline", metric)),
			shown(ratio(name, metric), "%.3f"),
			shown(low, "%.3f") "-" shown(high, "%.3f"),
			limit[name, metric], shown(ratio(name, "logic"), "%.3f"),
			missed(name, metric) ? "  MISSED" : ""
	}
}

END {
	print_metric("instructions")
	printf "\n%-28s", "ours / in-tree"
	for (m = 3; m <= nr_metrics; m++)
		printf " %17s", metrics[m]
	for (i = 1; i <= nr_cases; i++) {
		printf "\n%-28s", cases[i]
		for (m = 3; m <= nr_metrics; m++)
			printf " %17s", shown(median(cases[i], "ours", metrics[m])) "/" \
				shown(median(cases[i], "baseline", metrics[m]))
	}
	print ""
	exit misses > 0
}
