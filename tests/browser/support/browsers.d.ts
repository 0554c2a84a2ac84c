export declare const chromiumOptions: {
    executablePath: string;
    args: string[];
};
export declare const firefoxOptions: {
    channel: string;
    executablePath: string;
    args: never[];
    firefoxUserPrefs: {
        "network.dns.disabled": boolean;
        "network.captive-portal-service.enabled": boolean;
        "network.connectivity-service.enabled": boolean;
        "network.trr.mode": number;
        "services.settings.server": string;
    };
};
