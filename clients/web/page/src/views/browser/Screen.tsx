import { type MouseEvent, type PointerEvent, useEffect, useEffectEvent, useRef } from "react";
import type { BrowserMouseAction, BrowserView } from "../../api/schema";
import { type Input, modifiersOf } from "./inputs";
import { t } from "./strings";

const LINE_PIXELS = 40;
/** A finger that has moved less is tapping. */
const TAP_PIXELS = 8;

interface Props {
  view: BrowserView;
  /** Set while the user has the browser. */
  send?: (input: Input) => void;
  /** A mouse has pressed the page, so keys should go there too. */
  onPress: () => void;
  faded: boolean;
}

/** The picture of the page. A tap reaches it as a mouse's click, and a finger's drag as the wheel. */
export function Screen({ view: { picture, width, height, title, url }, send, onPress, faded }: Props) {
  const image = useRef<HTMLImageElement>(null);
  const finger = useRef<{ x: number; y: number; isDragging: boolean }>(undefined);

  const place = ({ clientX, clientY }: { clientX: number; clientY: number }) => {
    const box = image.current?.getBoundingClientRect() ?? new DOMRect(0, 0, width, height);
    const scale = width / box.width;
    const within = (at: number, size: number) => Math.min(Math.max(at * scale, 0), size - 1);
    return { x: within(clientX - box.x, width), y: within(clientY - box.y, height), scale };
  };
  const mouse = (action: BrowserMouseAction) => (event: MouseEvent) => {
    const { x, y } = place(event);
    const { button, buttons, detail: clicks } = event;
    // The side buttons go through the history.
    if (button > 2)
      send?.(action === "up" ? { history: button === 3 ? -1 : 1 } : { mouse: { action: "move", x, y } });
    else
      send?.({
        mouse: { action, x, y, button, buttons: buttons & 7, clicks, modifiers: modifiersOf(event) },
      });
    event.preventDefault();
  };
  const onPointerDown = (event: PointerEvent) => {
    if (event.pointerType === "touch") {
      finger.current = { x: event.clientX, y: event.clientY, isDragging: false };
      return;
    }
    // So that a drag which ends outside the picture still ends in the page.
    event.currentTarget.setPointerCapture(event.pointerId);
    onPress();
  };
  const onPointerMove = (event: PointerEvent) => {
    const last = finger.current;
    if (event.pointerType !== "touch" || !event.isPrimary || !last) return;
    const [right, down] = [event.clientX - last.x, event.clientY - last.y];
    if (!last.isDragging && Math.hypot(right, down) < TAP_PIXELS) return;
    finger.current = { x: event.clientX, y: event.clientY, isDragging: true };
    const { x, y, scale } = place(event);
    send?.({ wheel: { x, y, delta_x: -right * scale, delta_y: -down * scale } });
  };
  const onWheel = useEffectEvent((event: WheelEvent) => {
    // With Control it zooms.
    if (!send || event.ctrlKey) return;
    event.preventDefault();
    const { x, y } = place(event);
    const unit = [1, LINE_PIXELS, height][event.deltaMode] ?? 1;
    send({ wheel: { x, y, delta_x: event.deltaX * unit, delta_y: event.deltaY * unit } });
  });
  // React's own listener is passive, and so could not keep a swipe from leaving the view.
  useEffect(() => {
    const [element, listener] = [image.current, (event: WheelEvent) => onWheel(event)];
    element?.addEventListener("wheel", listener, { passive: false });
    return () => element?.removeEventListener("wheel", listener);
  }, []);

  const handlers = send && {
    onPointerDown,
    onPointerMove,
    onMouseDown: mouse("down"),
    onMouseMove: mouse("move"),
    onMouseUp: mouse("up"),
    onContextMenu: (event: MouseEvent) => event.preventDefault(),
  };
  return (
    <img
      ref={image}
      src={`data:image/jpeg;base64,${picture}`}
      alt={t.page(title || url)}
      draggable={false}
      {...handlers}
      className={`absolute inset-x-0 top-0 mx-auto max-h-full max-w-full select-none ${send ? "touch-pinch-zoom ring-2 ring-accent" : "ring ring-edge"} ${faded ? "opacity-40" : ""}`}
    />
  );
}
