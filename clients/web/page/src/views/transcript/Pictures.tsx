import type { Image } from "../../api/schema";
import { t } from "./strings";

export function Pictures({ images }: { images: Image[] }) {
  if (images.length === 0) return null;
  return (
    <div className="flex flex-wrap gap-2">
      {images.map(({ blob }, index) => {
        const address = `/api/images/${encodeURIComponent(blob)}`;
        return (
          <a key={index} href={address} target="_blank" rel="noreferrer">
            <img
              src={address}
              alt={t.image}
              className="h-32 max-w-full min-w-8 rounded-lg border object-contain"
            />
          </a>
        );
      })}
    </div>
  );
}
