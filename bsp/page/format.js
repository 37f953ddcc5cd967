// Numbers as text, each with three significant digits.

function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; ++unit) value /= step;
  return (Math.abs(value) >= 999.5 ? value.toFixed(0) : value.toPrecision(3)) + units[unit];
}

function formatSeconds(seconds) {
  if (seconds === null) return 'unknown';
  if (!Number.isFinite(seconds)) return '-';
  return seconds === 0 ? '0' : scaled(seconds * 1e9, 1000, [' ns', ' us', ' ms', ' s']);
}

function formatCount(count) {
  if (count === null) return 'unknown';
  if (!Number.isFinite(count)) return '-';
  if (count < 1e5 && (Number.isInteger(count) || count >= 100)) return count.toFixed(0);
  return scaled(count, 1000, ['', 'k', 'M', 'G', 'T', 'P']);
}

function formatBytes(bytes) {
  if (bytes === null) return 'unknown';
  if (bytes < 1000) return `${Math.round(bytes)} B`;
  return scaled(bytes / 1024, 1024, [' KiB', ' MiB', ' GiB', ' TiB']);
}

function formatRate(perSecond, unit) {
  return scaled(perSecond, 1000, [' ', ' k', ' M', ' G', ' T', ' P']) + unit;
}

function formatShare(fraction) {
  if (!Number.isFinite(fraction)) return '-';
  return (100 * fraction).toFixed(fraction > 0 && fraction < 0.095 ? 1 : 0) + '%';
}

function formatError(error) {
  return Number.isFinite(error) ? `${error >= 0 ? '+' : ''}${(100 * error).toFixed(0)}%` : '-';
}

/** Formats a number with enough digits to check a sum by hand. */
function formatExact(value) {
  if (!Number.isFinite(value)) return '-';
  if (Number.isInteger(value) && value < 1e9) return String(value);
  const near = Number(value.toPrecision(6));
  return near >= 0.001 && near < 1e6 ? String(near) : near.toExponential();
}

/** Shortens an axis label, for example from "1.00" to "1". */
function withoutTrailingZeros(text) {
  return text.replace(/(\.\d*?)0+(?!\d)/, '$1').replace(/\.(?!\d)/, '');
}
