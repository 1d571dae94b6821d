// Vectors are in the base frame, in metres, with z up. Quaternions are w, x, y, z.

export const UP = [0, 0, 1];
export const add = (a, b) => a.map((value, axis) => value + b[axis]);
export const times = (vector, factor) => vector.map((value) => value * factor);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

// From amounts toward the viewer, to their right and upward.
export function fromViewer({ azimuth }, [nearer, right, up]) {
  const cos = Math.cos(azimuth);
  const sin = Math.sin(azimuth);
  return [nearer * cos - right * sin, nearer * sin + right * cos, up];
}

// Where a camera shows a point, in the canvas's pixels.
export function project(camera, point) {
  const offset = add(point, times(camera.centre, -1));
  const nearer = dot(offset, fromViewer(camera, [1, 0, 0]));
  const right = dot(offset, fromViewer(camera, [0, 1, 0]));
  const down = nearer * Math.sin(camera.elevation) - offset[2] * Math.cos(camera.elevation);
  return [
    camera.left + camera.width / 2 + right * camera.scale,
    camera.top + camera.height / 2 + down * camera.scale,
  ];
}

// The orientation after a turn, which is a rotation vector.
export function turned([w, x, y, z], turn) {
  const angle = Math.hypot(...turn);
  const a = Math.cos(angle / 2);
  const [b, c, d] = times(turn, angle ? Math.sin(angle / 2) / angle : 0);
  return [
    a * w - b * x - c * y - d * z,
    a * x + b * w + c * z - d * y,
    a * y - b * z + c * w + d * x,
    a * z + b * y - c * x + d * w,
  ];
}
