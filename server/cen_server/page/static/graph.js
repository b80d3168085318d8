// A memory's neighbourhood in rows: what came before it above, what came after it below.

import { button, h, svg } from "./dom.js";
import { open, text } from "./parts.js";
import { t } from "./words.js";

const [WIDTH, BOX_HEIGHT, ROW_HEIGHT, GAP, PER_ROW, WIDEST] = [520, 46, 98, 10, 4, 250];

/** Returns every edge of a trace, as the memory at its far end with `row`, `near`, `relation` and `inward`. */
export function neighbours(trace) {
  const place = trace.versions.findIndex((each) => each.id === trace.id);
  const version = (step) => {
    const memory = place >= 0 && trace.versions[place + step];
    return memory ? [{ ...memory, row: step, relation: "replaces", inward: step > 0 }] : [];
  };
  const chain = (memories, way) =>
    memories.map((each) => ({ ...each, row: way * each.depth, relation: "causes", inward: way < 0 }));
  const links = trace.links.map((each) => ({ ...each, row: each.inward ? 1 : -1 }));
  const all = [...version(-1), ...version(1), ...chain(trace.causes, -1), ...chain(trace.effects, 1), ...links];
  return all.map((each) => ({ ...each, near: each.via ?? trace.id }));
}

export function graph(trace) {
  const rows = new Map([[0, [{ ...trace, outdated: trace.verdict === "error" }]]]);
  const all = neighbours(trace);
  for (const row of [-1, 1, -2, 2]) {
    const inner = rows.get(row - Math.sign(row))?.map((each) => each.id) ?? [];
    const nodes = all.filter((each) => each.row === row && inner.includes(each.near)).slice(0, PER_ROW);
    if (nodes.length)
      rows.set(
        row,
        nodes.sort((a, b) => inner.indexOf(a.near) - inner.indexOf(b.near)),
      );
  }
  const top = Math.min(...rows.keys());
  for (const [row, nodes] of rows) {
    const width = Math.min(WIDEST, WIDTH / nodes.length - GAP);
    const centre = (n) => WIDTH / 2 + (n - (nodes.length - 1) / 2) * (width + GAP);
    nodes.forEach((node, n) => Object.assign(node, { width, x: centre(n), y: (row - top) * ROW_HEIGHT + 2 }));
  }
  const edges = [...rows].flatMap(([row, nodes]) =>
    row
      ? nodes.map((node) =>
          edge(
            node,
            rows.get(row - Math.sign(row)).find((each) => each.id === node.near),
          ),
        )
      : [],
  );
  const boxes = [...rows].sort(([a], [b]) => a - b).flatMap(([row, nodes]) => nodes.map((node) => box(node, !row)));
  const head = { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6 };
  return svg(
    "svg",
    { class: "graph", role: "group", viewBox: `0 0 ${WIDTH} ${(rows.size - 1) * ROW_HEIGHT + BOX_HEIGHT + 4}` },
    svg("marker", { ...head, orient: "auto-start-reverse" }, svg("path", { d: "M0 0L8 4L0 8z" })),
    edges,
    boxes,
  );
}

function edge(far, near) {
  const isAbove = far.y < near.y;
  const [x1, y1] = [far.x, far.y + (isAbove ? BOX_HEIGHT : 0)];
  const [x2, y2] = [near.x + ((far.x - near.x) * near.width) / WIDTH / 1.5, near.y + (isAbove ? 0 : BOX_HEIGHT)];
  const end = far.inward ? "marker-end" : "marker-start";
  return svg(
    "g",
    { class: far.relation === "contradicts" ? "edge clash" : "edge" },
    svg("line", { x1, y1, x2, y2, [end]: "url(#head)" }),
    svg("text", { x: (x1 + x2) / 2, y: (y1 + y2) / 2 + 4 }, t(far.relation)),
  );
}

function box(node, isCentre) {
  const attributes = { class: `node ${node.outdated ? "outdated" : ""}`, "aria-current": isCentre && "true" };
  const label = h("span", {}, text(node).slice(0, 200));
  const frame = { x: node.x - node.width / 2, y: node.y, width: node.width, height: BOX_HEIGHT };
  return svg("foreignObject", frame, button(label, open(node.id), { ...attributes, title: label.textContent }));
}
