export interface Server {
    /** The address of the folder, with a slash at the end. It is a sub-path, as on a shared host. */
    url: string;
    /** Files that stand beside or in place of those of the folder. `null` is a file that is gone. */
    files: Map<string, string | null>;
    headers: Record<string, string>;
    /** The files that were asked for, in order. */
    requests: string[];
    close(): void;
}
export declare function serve(folder: string, base?: string): Promise<Server>;
