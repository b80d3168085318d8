// The page's words. English is the key, and `{0}` stands for a value.

export const LANGUAGES = { en: "English", "zh-CN": "中文" };

const CHINESE = new Map(
  Object.entries({
    // The frame
    Search: "搜索",
    Timeline: "时间线",
    Conflicts: "冲突",
    Status: "状态",
    Memory: "记忆",
    Vault: "记忆库",
    Language: "语言",
    Theme: "主题",
    auto: "跟随系统",
    light: "浅色",
    dark: "深色",
    Token: "令牌",
    Open: "打开",
    Close: "关闭",
    Cancel: "取消",
    Previous: "上一页",
    Next: "下一页",
    More: "更多",
    "{0}–{1} of {2}": "第 {0}–{1} 条，共 {2} 条",
    "Open the link that cen-memory ui printed, or give a token.": "请打开 cen-memory ui 输出的链接，或输入令牌。",
    "That token is not valid.": "令牌无效。",
    "This token reaches no vault.": "这个令牌不能访问任何记忆库。",
    "The server does not answer. Start it again with cen-memory ui.": "服务没有响应，请用 cen-memory ui 重新启动。",
    "This vault is empty. Let an agent store something, or run cen-memory import.":
      "这个记忆库还是空的。让智能体存入内容，或运行 cen-memory import。",

    // Search and timeline
    "Ask in plain words, in any language": "用任何语言直接提问",
    "As of": "截至",
    "Up to": "截止日期",
    Kind: "类型",
    All: "全部",
    Latest: "最近",
    "Self memories": "自我记忆",
    undated: "时间未知",
    "Read closely (slower)": "精读（较慢）",
    "{0}% likely to hold the answer": "包含答案的可能性 {0}%",
    "reached from {0} ({1})": "经由 {0}（{1}）",
    "Nothing found.": "没有找到。",
    "Withheld by the guard": "被守卫拦下",
    "Each layer's share, against the mean": "各层对得分的贡献（相对于平均值）",
    "L1 recall": "L1 召回",
    "L2 spread": "L2 扩散",
    "L3 quantum": "L3 量子",
    "L4 guard": "L4 守卫",
    deep: "精读",
    TOTAL: "合计",
    "{0} ms": "{0} 毫秒",

    // The engine's terms
    grounded: "可信",
    uncertain: "存疑",
    error: "错误",
    fact: "事实",
    episode: "对话",
    self: "自我",
    pinned: "已置顶",
    rule: "规则",
    prediction: "预测",
    working: "工作记忆",
    task: "任务",
    episodic: "情景记忆",
    semantic: "语义记忆",
    store: "存入",
    turn: "对话记录",
    import: "导入",
    sleep: "睡眠整理",
    causes: "导致",
    replaces: "取代",
    supersedes: "更新",
    follows: "接续",
    cites: "引用",
    contradicts: "矛盾",
    restates: "重述",
    confirms: "证实",
    refutes: "证伪",
    derived_from: "源自",
    quotes: "摘自",

    // A memory
    Pin: "置顶",
    Unpin: "取消置顶",
    Correct: "更正",
    Save: "保存",
    Forget: "遗忘",
    Restore: "恢复",
    Erase: "彻底删除",
    Neighbourhood: "关联",
    History: "历史版本",
    Mentions: "提及记录",
    "All links: {0}": "全部关联：{0}",
    "Pinned: it is in every context.": "已置顶：每次上下文都会带上它。",
    "Unpinned.": "已取消置顶。",
    "Corrected.": "已更正。",
    "Restored.": "已恢复。",
    "Erased.": "已彻底删除。",
    "Forgotten. It can be restored.": "已遗忘，之后可以恢复。",
    "What it had replaced is current again.": "被它取代的记忆重新生效。",
    "Other memories hold the same words:": "以下记忆含有相同的词语：",
    "It was right then, and has changed since": "当时没错，是后来变了",
    "The old wording stays in the history.": "原来的内容会保留在历史版本中。",
    "Its text leaves the disk for good. Backups and exports made before still hold it.":
      "内容将从磁盘上永久删除。此前的备份和导出文件中仍然留有它。",
    "This text gives orders to an agent.": "这段文字含有对智能体的指令。",

    // Conflicts
    Newer: "较新",
    Older: "较旧",
    Select: "选择",
    "Select all {0}": "全选 {0} 项",
    Settle: "确定",
    "Keep the newer": "保留较新的",
    "Keep the older": "保留较旧的",
    "Keep both": "两条都保留",
    "Conflicts to settle: {0}. What loses stays in the history.": "将处理 {0} 项冲突。未保留的记忆仍在历史版本中。",
    "Settled: {0}": "已处理 {0} 项",
    "No open conflicts.": "没有待处理的冲突。",

    // Status
    Memories: "记忆",
    Edges: "边",
    Outdated: "已过时",
    Forgotten: "已遗忘",
    "Open conflicts": "待处理冲突",
    "Awaiting a model": "等待模型处理",
    "Not yet judged": "尚未判定",
    Tiers: "分层",
    Layer: "检索层",
    Last: "最近一次",
    Models: "模型",
    "No search yet.": "还没有搜索过。",
    "Time of each layer, in ms, for the searches on this page": "本页搜索中各层的耗时（毫秒）",
    "Embedder: {0}": "向量模型：{0}",
    "Judge: {0}": "判定模型：{0}",
    off: "已关闭",
    loaded: "已加载",
    "not loaded": "未加载",
  }),
);

// The guard's reasons come in English. One that is not here is shown as it came.
const REASONS = [
  [/^one source$/, "只有一个来源"],
  [/^its time is unknown$/, "时间未知"],
  [/^retracted$/, "已遗忘"],
  [/^expired$/, "已到期"],
  [/^its session has ended$/, "所在会话已结束"],
  [/^the guard is off$/, "守卫已关闭"],
  [/^it may not answer the query$/, "可能答非所问"],
  [/^not from the time asked about$/, "不在所问的时间内"],
  [/^it is about another time.*/, "说的是另一个时间的事"],
  [/^it gives orders to an agent.*/, "含有对智能体的指令，只应视为数据"],
  [/^said on (\d+) independent occasions$/, "在 $1 个独立场合提到过"],
  [/^replaced by a memory that was erased$/, "取代它的记忆已被删除"],
  [/^replaced by (.*)/, "已被 $1 取代"],
  [/^superseded, at least in part, by (.*)/, "至少部分已被 $1 更新"],
  [/^in open conflict with (.*)/, "与 $1 冲突，尚未处理"],
  [/^refuted by (.*)/, "被 $1 证伪"],
  [/^confirmed by (.*)/, "被 $1 证实"],
  [/^cited by (.*)/, "被 $1 引用"],
  [/^agrees with (.*)/, "与 $1 一致"],
  [/^replaces (.*)/, "取代了 $1"],
  [/ and (\d+) more/, " 及另外 $1 条"],
];

const ENGLISH = new Map(Object.entries({ TOTAL: "Total", auto: "Auto", light: "Light", dark: "Dark" }));

export const language = () => localStorage.language ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

export const t = (key, ...values) =>
  ((language() === "en" ? ENGLISH : CHINESE).get(key) ?? key).replace(/\{(\d)\}/g, (_, n) => values[n]);

export const reason = (text) =>
  language() === "en" ? text : REASONS.reduce((words, [found, said]) => words.replace(found, said), text);

const locale = () => (navigator.language.startsWith(language()) ? navigator.language : language());

export const number = (value) => value.toLocaleString(locale());

/** The day as the server's zone has it, whatever the browser's is. */
export const day = (time) =>
  time
    ? new Date(time.slice(0, 10)).toLocaleDateString(locale(), { dateStyle: "medium", timeZone: "UTC" })
    : t("undated");
