import { language, strings } from "./language";

const t = strings({ now: "now", due: "now" }, { now: "刚刚", due: "现在" });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat(language, { style: "narrow" });
const dateAndTime = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium" });
const timeOfDay = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });

/** `950`, `12.3K`. */
export const count = (value: number): string => compact.format(value);

/** In the currency of the prices in the settings, which has no name. */
export const cost = (value: number | null | undefined): string =>
  value == null ? "–" : value.toFixed(value > 0 && value < 0.1 ? 4 : 2);

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function bytes(size: number): string {
  if (size < 1024) return `${size} B`;
  return size < 1024 ** 2 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 1024 ** 2).toFixed(1)} MiB`;
}

export function ago(time: string, now: number = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return t.now;
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 1440) return relative.format(-Math.floor(minutes / 60), "hour");
  return relative.format(-Math.floor(minutes / 1440), "day");
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

/** How far off a time to come is. Up to two of a unit, it is given in the next smaller one. */
export function until(time: string, now: number): string {
  const seconds = Math.ceil((Date.parse(time) - now) / 1000);
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? UNITS[3];
  return seconds > 0 ? relative.format(Math.round(seconds / size), unit) : t.due;
}

/** A length of time that the user has set, in the largest unit that gives it exactly. */
export function period(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds % size === 0) ?? UNITS[3];
  return (seconds / size).toLocaleString(language, { style: "unit", unit, unitDisplay: "long" });
}

export const moment = (time: string): string => dateAndTime.format(new Date(time));
export const clock = (time: string): string => timeOfDay.format(new Date(time));

/** The last part of a path. */
export const basename = (path: string): string => path.split("/").findLast(Boolean) ?? path;
