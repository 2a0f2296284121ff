import type { Image } from "../../api/schema";
import { t } from "./strings";

interface Props {
  images: Image[];
  alt?: string;
  large?: boolean;
}

export function Pictures({ images, alt = t.image, large }: Props) {
  if (images.length === 0) return null;
  return (
    <div className="flex flex-wrap gap-2">
      {images.map(({ blob }, index) => {
        const address = `/api/images/${encodeURIComponent(blob)}`;
        return (
          <a key={index} href={address} target="_blank" rel="noreferrer">
            <img
              src={address}
              alt={alt}
              className={`max-w-full min-w-8 rounded-lg border object-contain ${large ? "h-48" : "h-32"}`}
            />
          </a>
        );
      })}
    </div>
  );
}
