// The page's words. English is the key, and `{0}` stands for a value.

export const LANGUAGES = { en: "English", "zh-CN": "中文" };

const CHINESE = new Map(
  Object.entries({
    // The frame
    Now: "现在",
    "Sign in": "登录",
    "Sign out": "退出",
    "Read only": "只读",
    "“{0}”": "“{0}”",
    "and {0} more": "还有 {0} 条",
    "That token is not valid. It may have been revoked, or its server ended.":
      "令牌无效：它可能已被撤销，或者签发它的服务已经结束。",
    "This vault is empty. Three steps fill it:": "这个记忆库还是空的。只需三步：",
    "Connect an agent.": "接入一个智能体。",
    "Tell it something, or add a line here.": "告诉它一些事，或者在这里添加一条。",
    "Bring in your chats and notes.": "导入你的聊天记录和笔记。",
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
    Close: "关闭",
    Cancel: "取消",
    Previous: "上一页",
    Next: "下一页",
    More: "更多",
    "{0}–{1} of {2}": "第 {0}–{1} 条，共 {2} 条",
    "Open the link that cen-memory ui printed, or give a token.": "请打开 cen-memory ui 输出的链接，或输入令牌。",
    "This token reaches no vault.": "这个令牌不能访问任何记忆库。",
    "The server does not answer. Start it again with cen-memory ui.": "服务没有响应，请用 cen-memory ui 重新启动。",

    // Now
    "What your agents know at the start of a conversation.": "每次对话开始时，智能体知道的就是这些。",
    "Always in mind": "始终记着",
    Profile: "档案",
    Rules: "规则",
    "Open tasks": "未完成的任务",
    "Last session": "上次对话",
    Lately: "近况",
    Done: "完成",
    Drop: "放弃",
    "Done: {0}": "已完成：{0}",
    "Dropped: {0}": "已放弃：{0}",
    "Add a line": "添加一条",
    "Forget a subject": "忘掉某人或某事",
    Name: "名字",
    Look: "查看",
    "Erase all": "全部删除",
    "Nothing names it.": "没有记忆提到它。",
    "In a label: ": "出现在标注中：",
    "You will see all that names it before anything is erased.": "删除之前，会先列出所有提到它的记忆。",
    "Memories that name {0}: {1}": "提到{0}的记忆：{1} 条",
    "Memories erased: {0}": "已彻底删除 {0} 条",
    "Some memories have yet to be read, so lines may be missing. See Status.":
      "有些记忆还没读完，这里可能不全。详见“状态”。",
    "Nothing lasting yet. The Timeline has all that was said.": "还没有长期有效的内容。说过的话都在“时间线”里。",

    // Search and timeline
    "Ask in plain words, or give a #tag or an id": "直接提问，或输入 #标签、编号",
    "The answer is very likely here.": "答案很可能就在这里。",
    "The answer may be here.": "答案可能在这里。",
    "Probably nothing here answers it. These come nearest.": "大概没有答案。以下是最接近的。",
    "A model is not at work, so this search saw less. See Status.": "有模型没在工作，这次搜索可能不全。详见“状态”。",
    "With this tag": "带这个标签",
    "No longer true": "已不再成立",
    Stored: "存入的内容",
    Conversation: "对话",
    "Read on": "继续阅读",
    "it reads as an answer": "读起来是在回答",
    "it has your words {0}": "含有你搜的{0}",
    "it is close in meaning": "意思相近",
    "it was said next to {0}": "紧挨着{0}",
    "it shares a name with {0}": "与{0}提到同一个名字",
    "it replaces {0}": "取代了{0}",
    "it updates {0}": "更新了{0}",
    "it is at odds with {0}": "与{0}矛盾",
    "at odds with {0}": "与{0}不一致",
    "it says the same as {0}": "与{0}意思相同",
    "it is linked to {0}": "与{0}有关联",
    "another memory": "另一条记忆",
    "As of": "截至",
    "Up to": "截止日期",
    Kind: "类型",
    All: "全部",
    "Self memories": "自我记忆",
    undated: "时间未知",
    "Read closely (slower)": "精读（较慢）",
    "Nothing found.": "没有找到。",

    // The engine's terms
    confirmed: "已印证",
    outdated: "已过时",
    forgotten: "已遗忘",
    "changed since": "后来变了",
    "in dispute": "有争议",
    open: "未完成",
    done: "已完成",
    dropped: "已放弃",
    lapsed: "已到期",
    upcoming: "尚未生效",
    user: "你",
    assistant: "助手",
    fact: "事实",
    episode: "对话",
    self: "自我",
    pinned: "已置顶",
    rule: "规则",
    prediction: "预测",
    working: "工作记忆",
    task: "任务",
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
    Undo: "撤销",
    "Undone.": "已撤销。",
    "Added {0}.": "已添加{0}。",
    "Pinned {0}. It is in every context.": "已置顶{0}，每次对话都会带上它。",
    "Unpinned {0}.": "已取消置顶{0}。",
    "Corrected to {0}.": "已更正为{0}。",
    "Restored {0}.": "已恢复{0}。",
    "Forgot {0}.": "已遗忘{0}。",
    "Closed {0}.": "已完成{0}。",
    "Dropped {0}.": "已放弃{0}。",
    "A secret in it was masked.": "其中的密钥或密码已被遮盖。",
    "It has expired.": "它已经到期。",
    "Other memories hold some of its words:": "以下记忆还含有它的部分词语：",
    "All this will go:": "以下内容都会删除：",
    "Its other versions stay, unless you tick them:": "它的其他版本会保留，勾选则一并删除：",
    "It leaves the disk for good. Backups and exports made before still hold it.":
      "内容将从磁盘上永久删除。此前的备份和导出文件中仍然留有它。",
    "It has changed since you opened it, so nothing was done.": "打开之后它已有变化，因此没有执行。",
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
    "Erased.": "已彻底删除。",
    "What it had replaced is current again.": "被它取代的记忆重新生效。",
    "It was right then, and has changed since": "当时没错，是后来变了",
    "The old wording stays in the history.": "原来的内容会保留在历史版本中。",
    "This text gives orders to an agent.": "这段文字含有对智能体的指令。",

    // Conflicts
    "Keep this one": "保留这条",
    "Kept {0}.": "已保留{0}。",
    "Kept both {0} and {1}.": "已同时保留{0}和{1}。",
    "Settled: {0}.": "已处理 {0} 项。",
    "Left open: {0}.": "还有 {0} 项未处理。",
    "Ticked: {0}": "已选 {0} 项",
    "Those with a pin, a rule or an undated memory are left for you to look at.":
      "涉及置顶、规则或时间未知的冲突不会处理，请逐项查看。",
    Newer: "较新",
    Older: "较旧",
    Select: "选择",
    "Select all {0}": "全选 {0} 项",
    Settle: "确定",
    "Keep the newer": "保留较新的",
    "Keep the older": "保留较旧的",
    "Keep both": "两条都保留",
    "Conflicts to settle: {0}. What loses stays in the history.": "将处理 {0} 项冲突。未保留的记忆仍在历史版本中。",
    "No open conflicts.": "没有待处理的冲突。",

    // Status
    "All done": "全部完成",
    Working: "正在处理",
    "Something is broken": "出了问题",
    "Everything is stored and can be found.": "所有内容都已存好，可以搜到。",
    "New memories are coming in.": "正在写入新的记忆。",
    "A model is on its way.": "正在准备模型。",
    "Steps left until all is searchable by meaning: {0}. Keywords work now.":
      "还差 {0} 步就能全部按语义搜索。关键词搜索现在就能用。",
    "To be compared with older memories in quiet moments: {0}.": "还有 {0} 条会在空闲时与旧记忆比对。",
    "Some work fails, and is tried again. Run cen-memory doctor. The cause: {0}":
      "有任务失败，正在重试。请运行 cen-memory doctor。原因：{0}",
    "A search here takes about {0} ms.": "这里的一次搜索大约需要 {0} 毫秒。",
    "Finds memories by meaning": "按语义查找记忆",
    "Notices what has changed": "发现哪些事变了",
    "Reads the results": "精读搜索结果",
    "Picks out facts, rules and tasks": "挑出事实、规则和任务",
    "Switched off.": "已关闭。",
    "Ready.": "已就绪。",
    "Loading.": "正在加载。",
    "Downloading, which happens once.": "正在下载，只需一次。",
    "Not downloaded yet. It comes when it is first needed, or with cen-memory models.":
      "尚未下载。首次用到时会自动下载，也可以运行 cen-memory models。",
    "Its download is slow, or hangs. Check the network, or set HF_ENDPOINT to a mirror and start again.":
      "下载很慢或已卡住。请检查网络，或把 HF_ENDPOINT 设为镜像后重新启动。",
    "Its folder is not there: {0}. Put it back, or change the setting {1}.":
      "找不到它的文件夹：{0}。请放回原处，或修改设置 {1}。",
    "It does not work. Run cen-memory doctor. The cause: {2}": "无法工作。请运行 cen-memory doctor。原因：{2}",
    Memories: "记忆",
    Outdated: "已过时",
    Forgotten: "已遗忘",
    "Open conflicts": "待处理冲突",
    Models: "模型",
  }),
);

// The guard's reasons are written for an agent, in English. Each is here in a person's English, and in Chinese.
const REASONS = [
  [/^one source$/, "said once", "只说过一次"],
  [/^its time is unknown$/, "$&", "时间未知"],
  [/^retracted$/, "it can be restored", "可以恢复"],
  [/^expired$/, "its time is over, or it is gone from its note", "已到期，或已从笔记中删去"],
  [/^its session has ended$/, "$&", "所在会话已结束"],
  [/^the guard is off$/, "not checked", "未经检查"],
  [/^it may not answer the query$/, "it may not be the answer", "可能答非所问"],
  [/^not from the time asked about$/, "$&", "不在所问的时间内"],
  [/^it is about another time.*/, "$&", "说的是另一个时间的事"],
  [/^it is yet to come$/, "$&", "还没到时候"],
  [/^it held for a stated time.*/, "$&", "说好的期限已过"],
  [/^it gives orders to an agent.*/, "it gives orders to an agent", "含有对智能体的指令"],
  [/^said on (\d+)( or more)? independent occasions$/, "said on $1$2 occasions", "在 $1 个场合说过"],
  [/^replaced by a memory that was erased$/, "$&", "取代它的记忆已被删除"],
  [/^replaced by (.*)/, "$&", "已被$1取代"],
  [/^superseded, at least in part$/, "changed since, at least in part", "至少有一部分后来变了"],
  [/^in open conflict$/, "in dispute", "有争议"],
  [/^later: ([^]*)/, "said later: $1", "后来说：$1"],
  [/^another part of it has changed: ([^]*)/, "$&", "其中另一部分已经变了：$1"],
  [/^refuted by (.*)/, "$&", "被$1证伪"],
  [/^confirmed by (.*)/, "$&", "被$1证实"],
  [/^cited by (.*)/, "$&", "被$1引用"],
  [/^agrees with (.*)/, "$&", "与$1一致"],
  [/^replaces (.*)/, "$&", "取代了$1"],
  [/(?<=at_\w{16}) and (\d+ more|earlier ones)/, "$&", "等"],
];

const ENGLISH = new Map(
  Object.entries({ auto: "Auto", light: "Light", dark: "Dark", user: "You", assistant: "Assistant", episode: "turn" }),
);

export const language = () => localStorage.language ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

export const t = (key, ...values) =>
  ((language() === "en" ? ENGLISH : CHINESE).get(key) ?? key).replace(/\{(\d)\}/g, (whole, n) => values[n] ?? whole);

export const reason = (text) =>
  REASONS.reduce(
    (words, [found, english, chinese]) => words.replace(found, language() === "en" ? english : chinese),
    text,
  );

const locale = () => (navigator.language.startsWith(language()) ? navigator.language : language());

export const number = (value) => value.toLocaleString(locale());

/** The day as the server's zone has it, whatever the browser's is. */
export const day = (time) =>
  time
    ? new Date(time.slice(0, 10)).toLocaleDateString(locale(), { dateStyle: "medium", timeZone: "UTC" })
    : t("undated");

/** The time of day where it was said. */
export const clock = (time) => time?.slice(11, 16) ?? "";
