import { useLayoutEffect } from "preact/hooks";

/** Takes the files that are dropped anywhere on the page. */
export function useDrop(take: (files: File[]) => void): void {
  useLayoutEffect(() => {
    const { classList } = document.documentElement;
    document.ondragover = (event) => {
      event.preventDefault();
      classList.add("dropping");
    };
    document.ondragleave = () => classList.remove("dropping");
    document.ondrop = (event) => {
      event.preventDefault();
      classList.remove("dropping");
      const files = [...(event.dataTransfer?.files ?? [])];
      if (files.length > 0) take(files);
    };
  }, [take]);
}

export function download(name: string, text: string, type: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
