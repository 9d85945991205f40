//! The models that have short names, each pinned to a revision. All are mean-pooled.

pub struct KnownModel {
    pub short_name: &'static str,
    pub repository: &'static str,
    pub revision: &'static str,
    /// SHA-256, in the order of `MODEL_FILES`.
    pub hashes: [&'static str; 3],
}

/// The first is the default.
pub const KNOWN: [KnownModel; 3] = [
    KnownModel {
        short_name: "e5",
        repository: "intfloat/e5-small-v2",
        revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        hashes: [
            "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f",
            "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
        ],
    },
    KnownModel {
        short_name: "minilm",
        repository: "sentence-transformers/all-MiniLM-L6-v2",
        revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        hashes: [
            "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        ],
    },
    KnownModel {
        short_name: "multilingual",
        repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        hashes: [
            "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ],
    },
];
