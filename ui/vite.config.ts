import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    target: ["chrome123", "firefox120", "safari17.5"],
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    license: { fileName: "assets/licenses.txt" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 700,
    // React Flow has directives for a compiler that is not used here.
    rolldownOptions: { onLog: (level, log, usual) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : usual(level, log)) },
  },
  server: {
    proxy: { "/api": { target: process.env.PORTENT_URL ?? "http://127.0.0.1:8080", ws: true, changeOrigin: false } },
  },
});
