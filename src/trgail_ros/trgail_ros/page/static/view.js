// An orthographic view of convex shapes, painted from back to front. Metres, with z up.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const rgb = (colour, shade = 1) => `rgb(${colour.map((value) => value * shade)})`;
const SHADOW = [218, 210, 196];
export const RING_PIXELS = 22;

function hull(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  const turnsLeft = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  const chain = (ordered) => ordered.reduce((kept, point) => {
    while (kept.length > 1 && !turnsLeft(kept.at(-2), kept.at(-1), point)) kept.pop();
    return [...kept, point];
  }, []);
  return [...chain(sorted), ...chain(sorted.toReversed())];
}

export class View {
  azimuth = 0.75;
  elevation = 0.6;
  zoom = 1;

  constructor(canvas, scene) {
    Object.assign(this, { canvas, scene, pen: canvas.getContext("2d") });
  }

  get scale() { return this.zoom * Math.min(this.canvas.clientWidth, 1.3 * this.canvas.clientHeight) / this.scene.width; }
  get right() { return [-Math.sin(this.azimuth), Math.cos(this.azimuth), 0]; }
  get nearer() { return [Math.cos(this.azimuth), Math.sin(this.azimuth), 0]; }

  project(point) {
    const offset = point.map((value, axis) => value - this.scene.centre[axis]);
    const down = dot(offset, this.nearer) * Math.sin(this.elevation) - offset[2] * Math.cos(this.elevation);
    return [this.canvas.clientWidth / 2 + dot(offset, this.right) * this.scale, this.canvas.clientHeight / 2 + down * this.scale];
  }

  // The move that a drag of so many pixels means: along the table, or straight up.
  unproject(across, down, upright) {
    if (upright) return [0, 0, -down / this.scale / Math.cos(this.elevation)];
    return this.right.map((value, axis) => (value * across + this.nearer[axis] * down / Math.sin(this.elevation)) / this.scale);
  }

  orbit(across, down) {
    this.azimuth -= across / 200;
    this.elevation = Math.min(Math.max(this.elevation + down / 200, 0.2), 1.35);
  }

  draw(places, ring) {
    const { canvas, pen, scene } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = "round";
    const solids = scene.shapes.map((shape, index) => {
      const place = places[index];
      const points = shape.points.map((point) => [0, 1, 2].map((axis) => place[axis] + dot(place.slice(3 + 3 * axis), point)));
      const liesFlat = points.every((point) => point[2] + shape.radius < scene.floor + 0.01);
      const depth = dot(place, this.nearer) * Math.cos(this.elevation) + place[2] * Math.sin(this.elevation);
      return { ...shape, points, depth: liesFlat ? -99 : depth };
    });
    const [table] = solids.splice(scene.table, 1);
    const onTable = (point) => [point[0], point[1], scene.floor];
    this.#fill(table.points, 0, table.colour, true);
    for (const { points, radius } of solids) this.#fill(points.map(onTable), 0.8 * radius, SHADOW, false);
    for (const { points, radius, colour } of solids.sort((a, b) => a.depth - b.depth)) this.#fill(points, radius, colour, true);
    if (ring) this.#ring(this.project(ring), this.project(onTable(ring)));
  }

  #fill(points, radius, colour, outlined) {
    const { pen } = this;
    pen.beginPath();
    for (const [index, [x, y]] of hull(points.map((point) => this.project(point))).entries()) pen.lineTo(x + 0.01 * index, y);
    for (const [extra, shade] of outlined ? [[2.5, 0.6], [0.5, 1]] : [[0.5, 1]]) {
      pen.lineWidth = 2 * radius * this.scale + extra;
      pen.strokeStyle = pen.fillStyle = rgb(colour, shade);
      pen.stroke();
      pen.fill();
    }
  }

  #ring([x, y], [, floorY]) {
    const { pen } = this;
    pen.strokeStyle = "#e67e00";
    pen.lineWidth = 4;
    pen.stroke(new Path2D(`M${x - RING_PIXELS} ${y}a${RING_PIXELS} ${RING_PIXELS} 0 1 0 0 -0.01`));
    pen.lineWidth = 1.5;
    pen.stroke(new Path2D(`M${x} ${y}V${floorY}m-7 0h14`));
  }
}
