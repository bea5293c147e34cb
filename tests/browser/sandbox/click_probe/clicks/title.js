probes.clicks = () => ({ title: () => document.title });
