// The theme searches in a worker, which a page opened from disk may not start. There, a hidden frame stands in for it.
// The theme's `offline` plugin looks for this file's name, and would otherwise load such a script from the network.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(address) {
      super();
      const frame = Object.assign(document.createElement("iframe"), { hidden: true, srcdoc: "<!doctype html>" });
      this.started = new Promise((resolve) => {
        frame.onload = () => {
          const inside = frame.contentWindow;
          inside.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          const script = inside.document.createElement("script");
          inside.document.head.append(Object.assign(script, { src: new URL(address, location), onload: () => resolve({ inside }) }));
        };
      });
      document.body.append(frame);
    }

    async postMessage(data) {
      (await this.started).inside.dispatchEvent(new MessageEvent("message", { data }));
    }
  };
}
