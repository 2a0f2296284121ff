import { Component, type ReactNode, Suspense } from "react";
import { Failure, Loading } from "../ui";

/** Holds a view while its code is loaded, and keeps its failure from taking the rest of the page along. */
export class Slot extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidCatch(error: Error): void {
    reportError(error);
  }

  override render(): ReactNode {
    const { error } = this.state;
    // A module that failed to load stays failed until the page is loaded again.
    if (error) return <Failure error={error} onRetry={() => location.reload()} />;
    return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
  }
}
