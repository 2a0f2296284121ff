import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

const LOOKS = {
  plain: "border border-edge bg-raised enabled:hover:bg-hover",
  primary: "bg-accent text-on-accent outline-offset-2 enabled:hover:brightness-110",
  quiet: "text-muted enabled:hover:bg-hover enabled:hover:text-ink",
  danger: "border border-bad/40 bg-bad-soft text-bad enabled:hover:border-bad",
};

interface Props extends ComponentProps<"button"> {
  look?: keyof typeof LOOKS;
  icon?: LucideIcon;
  small?: boolean;
  /** Its work is under way. */
  busy?: boolean;
}

export function Button({
  look = "plain",
  icon: Icon,
  small,
  busy,
  className = "",
  children,
  disabled,
  ...rest
}: Props) {
  const shape = children ? (small ? "h-7 px-2 text-xs" : "h-8 px-3") : small ? "size-7" : "size-8";
  return (
    <button
      type="button"
      disabled={disabled || busy}
      className={`inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap disabled:opacity-50 ${shape} ${LOOKS[look]} ${className}`}
      {...rest}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: LucideIcon; label: string }) {
  return <Button look="quiet" aria-label={label} title={label} {...rest} />;
}
