# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: awk -f samples.awk -f chart.awk SAMPLES...
# Draws each case's cost as a share of the baseline's, in SVG.

function label(x, y, attributes, words)
{
	gsub(/&/, "\\&amp;", words)
	gsub(/</, "\\&lt;", words)
	body = body sprintf("<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y, attributes, words)
}

function box(x, y, width, height, colour)
{
	body = body sprintf("<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" " \
		"fill=\"%s\"/>\n", x, y, width, height, colour)
}

function length_of(share)
{
	return unit * (share < 0 ? 0 : share > 1.2 ? 1.2 : share)
}

function draw_case(name, y,    metric, share, floor)
{
	metric = cost[name]
	share = ratio(name, metric)
	floor = quotient(median(name, "floor", metric), median(name, "baseline", metric))
	label(left - 8, y + 12, " text-anchor=\"end\"", name)
	box(left, y, unit, 16, colours[about["baseline"]])
	box(left, y, length_of(share), 16, colours["ours"])
	box(left, y + 11, length_of(floor), 5, colours["bare verbs"])
	box(left + length_of(limit[name, metric]) - 1, y - 2, 2, 20, colours["target"])
	label(left + length_of(share > 1 ? share : 1) + 8, y + 12, "", sprintf("%.2f", share))
}

function draw_legend(y,    names, i)
{
	split("ours," about["baseline"] ",bare verbs,target", names, ",")
	for (i = 1; i in names; i++) {
		box(left + 105 * (i - 1), y, 12, 12, colours[names[i]])
		label(left + 105 * (i - 1) + 17, y + 11, "", names[i])
	}
}

END {
	left = 180
	unit = 420
	colours["ours"] = "#3b82c4"
	colours[about["baseline"]] = "#d5d9de"
	colours["bare verbs"] = "#17395c"
	colours["target"] = "#c2410c"

	label(12, 22, "", "For each operation, ours over " about["baseline"] ": " cost[cases[1]] \
		". Linux " about["kernel"] ".")
	y = 32
	for (i = 1; i <= nr_cases; i++) {
		name = cases[i]
		if (!has_ratio_target(name, cost[name]))
			continue
		if (title[name] != heading) {
			label(12, y + 18, " font-weight=\"bold\"", heading = title[name])
			y += 26
		}
		draw_case(name, y)
		y += 24
	}
	draw_legend(y + 8)
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"730\" height=\"%d\" " \
		"font-family=\"sans-serif\" font-size=\"13\">\n", y + 32
	print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n" body "</svg>"
}
