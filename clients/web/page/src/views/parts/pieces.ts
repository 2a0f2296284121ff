import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";

interface Piece {
  /** Base64. */
  data?: string;
  size: number;
}

/** The text of the pieces so far, or nothing if they are not text. A character may lie across two. */
export function decode(pieces: readonly string[]): string | undefined {
  const binary = pieces.join("");
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  const encoding = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" }[binary.slice(0, 2)];
  if (!encoding && bytes.includes(0)) return undefined;
  return new TextDecoder(encoding).decode(bytes, { stream: true });
}

/** Reads something that the server hands out piece by piece. `more` is set while there is more. */
export function usePieces(key: unknown[], read: (offset: number) => Promise<Piece>) {
  const query = useInfiniteQuery({
    queryKey: key,
    queryFn: async ({ pageParam }) => {
      const { data, size } = await read(pageParam);
      return { binary: atob(data ?? ""), size };
    },
    initialPageParam: 0,
    getNextPageParam: ({ binary, size }, _, offset) =>
      binary && offset + binary.length < size ? offset + binary.length : undefined,
    staleTime: Infinity,
    placeholderData: keepPreviousData,
  });
  const pages = query.data?.pages;
  const content = useMemo(
    () => pages && { text: decode(pages.map((page) => page.binary)), size: pages[0]?.size ?? 0 },
    [pages],
  );
  return {
    content,
    error: query.error,
    more: query.hasNextPage ? () => void query.fetchNextPage() : undefined,
  };
}
