declare module "*.css";

/** The bundle of layout/worker.ts, put here by build.mjs so that the page stays one file. */
declare const LAYOUT_WORKER_SOURCE: string;
