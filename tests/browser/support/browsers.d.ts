import { type ChildProcess } from "node:child_process";
export declare const chromiumOptions: {
    executablePath: string;
    args: string[];
};
/** Playwright cannot drive Debian's Firefox, so the page at `url` must drive itself. */
export declare function openInFirefox(url: string, profile: string): ChildProcess;
