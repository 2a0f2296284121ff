import { useMutation } from "@tanstack/react-query";
import type { ComponentProps, ReactNode } from "react";
import { queries } from "../../api/client";
import { Button, Confirm, toast } from "../../ui";

/** The first part of the keys of the queries that a change makes stale. */
type Topic = string;

export const refresh = (topic: Topic) => queries.invalidateQueries({ queryKey: [topic] });

/** A button that makes a request, and says so if that fails. */
export function Act({
  run,
  topic,
  ...button
}: { run: () => Promise<unknown>; topic: Topic } & ComponentProps<typeof Button>) {
  const { mutate, isPending } = useMutation({
    mutationFn: () => run(),
    onError: toast,
    onSettled: () => refresh(topic),
  });
  return <Button {...button} busy={isPending} onClick={() => mutate()} />;
}

interface Props {
  title: string;
  action: string;
  run: () => Promise<unknown>;
  topic: Topic;
  onClose: () => void;
  danger?: boolean;
  children: ReactNode;
}

/** A dialog that makes a request. It stays open, with what was typed, if that fails. */
export function Ask({ run, topic, ...dialog }: Props) {
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => run(),
    onSettled: () => refresh(topic),
  });
  return (
    <Confirm
      {...dialog}
      busy={isPending}
      error={error}
      onConfirm={() => mutate(undefined, { onSuccess: dialog.onClose })}
    />
  );
}
