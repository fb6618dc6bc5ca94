// Draws plots, whose counts and labels all come from the report. The data is filled, and a baseline
// is a line over it.

/** @import {Bars, Frequency, Key, Plot, TopValue} from "./report.js" */
import { abridge } from "./abridge.js";
import { html, sized, svg } from "./dom.js";
import { counted, countText, sizeText, valueText } from "./text.js";

/** The tops that a scale may have, in percent. Each has a whole half. */
const SCALE_TOPS = [2, 4, 6, 8, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100];
const CURVE_HEIGHT = 1000;
const TICK_GAP = 12;
const TOP_VALUE_WIDTH = 60;

/** @typedef {{data: number, baseline?: number}} Heights As shares of each side's values. */

/**
 * @param {Plot} plot
 * @returns {Heights[]}
 */
function heightsOfBins({ labels, data, baseline }) {
  return labels.map((_, i) => ({
    data: data ? data.counts[i] / data.total : 0,
    baseline: baseline && baseline.counts[i] / baseline.total,
  }));
}

/**
 * @param {TopValue[]} values
 * @returns {Heights[]}
 */
function heightsOfValues(values) {
  return values.map(({ data, baseline }) => ({
    data: data ? data.count / data.total : 0,
    baseline: baseline && baseline.count / baseline.total,
  }));
}

/** @param {Heights[]} heights */
function peakOf(heights) {
  return Math.max(
    Number.MIN_VALUE,
    ...heights.flatMap(({ data, baseline = 0 }) => [data, baseline]),
  );
}

/**
 * A drawing of 100 by 100, stretched over its box.
 * @param {string} style
 * @param {[string, string][]} paths The class and the outline of each.
 */
function drawing(style, paths) {
  const box = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };
  const shapes = paths.map(([name, d]) => svg("path", { class: name, d }));
  return svg("svg", { class: `drawing ${style}`, ...box }, shapes);
}

/**
 * @param {Heights[]} heights
 * @param {string} style
 * @param {number} peak The share at the top.
 * @param {number} slots The bars that the width has room for.
 */
function bars(heights, style, peak, slots) {
  const width = 100 / slots;
  const gap = Math.min(0.14 * width, 1.2);
  const least = style === "spark" ? 4 : 1; // A rare value must still be seen.
  /** @param {number} share */
  const top = (share) => (share > 0 ? 100 - Math.max(least, (100 * share) / peak) : 100);
  const filled = heights.map(({ data }, i) =>
    data > 0 ? `M${i * width + gap / 2} 100V${top(data)}h${width - gap}V100z` : "",
  );
  const line = heights.map(({ baseline }, i) => {
    if (baseline === undefined) return "";
    const isJoined = heights[i - 1]?.baseline !== undefined;
    return `${isJoined ? "L" : "M"}${i * width} ${top(baseline)}h${width}`;
  });
  return drawing(style, [
    ["data", filled.join("")],
    ["baseline", line.join("")],
  ]);
}

/** @param {Key} key */
export function sparkline({ trimmed, histogram, top }) {
  const plot = trimmed ?? histogram;
  const heights = plot ? heightsOfBins(plot) : heightsOfValues(top?.values ?? []);
  return heights.length > 0 && bars(heights, "spark", peakOf(heights), Math.max(heights.length, 8));
}

/**
 * Shows as many evenly spaced ticks as do not touch.
 * @param {HTMLElement[]} ticks
 */
function thinOut(ticks) {
  const boxes = ticks.map((tick) => tick.getBoundingClientRect());
  /** @param {number} step */
  const fits = (step) =>
    boxes.every((box, i) => i % step || i < step || box.left - boxes[i - step].right >= TICK_GAP);
  let stride = 1;
  while (!fits(stride)) stride++;
  ticks.forEach((tick, i) => {
    tick.style.visibility = i % stride === 0 ? "" : "hidden";
  });
}

/**
 * @param {string[]} labels
 * @param {(index: number) => number} placeOf From 0 to 1.
 */
function axis(labels, placeOf) {
  const ticks = labels.map((label, i) => sized(html("span", "", label), placeOf(i)));
  const element = html("div", { class: "axis", "aria-hidden": "true" }, ticks);
  new ResizeObserver(() => thinOut(ticks)).observe(element);
  return element;
}

/**
 * @param {string[]} scale Top to bottom.
 * @param {Element} picture
 * @param {HTMLElement} ticks
 * @param {string[]} readings For equal parts of the width. The pointer or the arrow keys pick one.
 * @param {string} note
 */
function chart(scale, picture, ticks, readings, note) {
  const reading = html("figcaption", { "aria-live": "polite" }, note);
  const cursor = html("div", "cursor");
  cursor.style.width = `${100 / readings.length}%`;
  const label = "Plot. The left and right arrows read its values.";
  const attributes = { class: "area", tabindex: 0, role: "group", "aria-label": label };
  const area = html("div", attributes, cursor, picture);
  let picked = -1;

  /** @param {number} index */
  function pick(index) {
    picked = Math.min(Math.max(index, 0), readings.length - 1);
    sized(cursor, picked / readings.length);
    reading.textContent = readings[picked];
  }
  area.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = area.getBoundingClientRect();
    pick(Math.floor(((clientX - left) / width) * readings.length));
  });
  area.addEventListener("focus", () => pick(picked));
  area.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") pick(picked + (key === "ArrowLeft" ? -1 : 1));
  });
  for (const end of ["pointerleave", "blur"]) {
    area.addEventListener(end, () => reading.replaceChildren(note));
  }
  const marks = scale.map((text) => html("span", "", text));
  return html("figure", "chart", html("div", "scale", marks), area, ticks, reading);
}

/**
 * @param {string} label
 * @param {Omit<Frequency, "total"> | undefined} data
 * @param {string | undefined} baseline Its share.
 * @param {boolean} [isEstimate]
 */
function readingOf(label, data, baseline, isEstimate) {
  const about = isEstimate ? "about " : "";
  const ours = data ? `${about}${countText(data.count)} (${data.share})` : "none";
  return `${label}: ${ours}${baseline ? `, baseline ${about}${baseline}` : ""}`;
}

/** @param {Plot} plot It has outliers left out. */
export function outlierNote({ data, baseline, is_estimate: isEstimate }) {
  if (isEstimate) return "Without the outliers. The counts are estimates.";
  /** @type {(side: Bars | undefined, place: string) => string[]} */
  const count = (side, place) =>
    side?.left_out ? [counted(side.left_out, "outlier") + place] : [];
  return `Without ${[...count(data, ""), ...count(baseline, " of the baseline")].join(" and ")}.`;
}

/**
 * @param {Plot} plot
 * @param {string} [note]
 */
export function barChart(plot, note = "") {
  const { labels, data, baseline } = plot;
  const heights = heightsOfBins(plot);
  const top = SCALE_TOPS.find((percent) => percent >= 100 * peakOf(heights)) ?? 100;
  const readings = labels.map((label, i) => {
    const ours = data && { count: data.counts[i], share: data.shares[i] };
    return readingOf(label, ours, baseline?.shares[i], plot.is_estimate);
  });
  const starts = labels.map((label) => label.split(" ")[0]);
  const shift = labels.every((label, i) => label === starts[i]) ? 0.5 : 0;
  const ticks = axis(starts, (i) => (i + shift) / labels.length);
  const picture = bars(heights, "", top / 100, labels.length);
  return chart([`${top}%`, `${top / 2}%`, "0%"], picture, ticks, readings, note);
}

/**
 * @param {Plot} plot It gives the scale.
 * @param {{data?: string[], baseline?: string[]}} percentiles
 */
export function quantileChart(plot, { data = [], baseline }) {
  const [ours, theirs] = [plot.data, plot.baseline].map((side) =>
    (side?.curve ?? [])
      .map(
        (height, percent) =>
          `${percent ? "L" : "M"}${percent} ${100 - (100 * height) / CURVE_HEIGHT}`,
      )
      .join(""),
  );
  const picture = drawing("", [
    ["wash", `${ours}V100H0z`],
    ["curve", ours],
    ["baseline", theirs],
  ]);
  const readings = data.map(
    (value, percent) => `${percent}%: ${value}${baseline ? `, baseline ${baseline[percent]}` : ""}`,
  );
  const ticks = axis(["0%", "25%", "50%", "75%", "100%"], (i) => i / 4);
  return chart([plot.greatest, plot.least], picture, ticks, readings, "");
}

/**
 * The report has only the start of a long string, so its size and its hash tell it from others.
 * @param {TopValue[]} values
 * @param {number} width
 */
export function topLabels(values, width) {
  const texts = abridge(
    values.map(({ value }) => valueText(value, Infinity)),
    width,
  );
  return values.map(({ value, hash }, i) =>
    hash && typeof value === "object"
      ? `${texts[i]} (${sizeText(value.size)}, #${hash})`
      : texts[i],
  );
}

/** @param {TopValue[]} values */
export function topList(values) {
  const heights = heightsOfValues(values);
  const peak = peakOf(heights);
  const labels = topLabels(values, TOP_VALUE_WIDTH);
  const rows = values.map(({ value, data, baseline }, i) => {
    const theirs = heights[i].baseline;
    const track = html(
      "td",
      "track",
      sized(html("div", "data"), heights[i].data / peak),
      theirs !== undefined && sized(html("div", "baseline"), theirs / peak),
      html("span", "", labels[i]),
    );
    const figures = [countText(data?.count ?? 0), data?.share ?? "0%"];
    const title = readingOf(valueText(value, Infinity), data, baseline?.share);
    return html(
      "tr",
      { title },
      track,
      figures.map((text) => html("td", "", text)),
    );
  });
  return html("table", "top", html("tbody", "", rows));
}
