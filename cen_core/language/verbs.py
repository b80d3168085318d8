"""Verbs, by the relation that they state. A line is a relation, its English verbs, and its Chinese ones.

After a `<`, the verbs state the relation the other way round: "A depends on B" is "B enables A".
"""

RELATIONS = """
causes: cause trigger induce provoke spark lead-to result-in bring-about force make <result-from <stem-from <arise-from
    导致 引起 造成 引发 触发 使得 促使 致使 带来 <源于 <起因于
affects: affect influence determine shape impact 影响 决定 作用于 <取决于
enables: enable allow permit facilitate help assist <need <require <depend-on <rely-on
    允许 帮助 促进 有助于 便于 <需要 <依赖 <依靠
prevents: prevent block stop inhibit hinder resist impede obstruct suppress avoid clog jam halt stall
    阻止 阻碍 防止 抑制 阻挡 阻塞 堵塞 堵住 避免 妨碍 抵抗 挡住
limits: limit restrict constrain cap throttle bound confine 限制 约束 制约 限流
protects: protect defend guard shield secure safeguard insulate shelter 保护 防御 保卫 守护 防护 守卫 保障
attacks: attack invade infect threaten infiltrate breach besiege 攻击 入侵 感染 侵入 威胁 进攻 侵袭
destroys: destroy damage kill harm break erode corrode crash ruin burn collapse
    破坏 摧毁 杀死 损坏 损害 消灭 腐蚀 侵蚀 压垮
overloads: overload overwhelm flood saturate swamp congest exhaust 淹没 超载 过载 耗尽 挤满 塞满
repairs: repair heal fix restore cure treat recover mend 修复 治疗 治愈 恢复 修理 修补
increases: increase raise boost amplify enhance strengthen accelerate improve expand magnify speed-up heighten
    增加 提高 增强 放大 加速 提升 扩大 加快 加剧 增大 推高 抬高
decreases: decrease reduce lower weaken diminish slow dampen shrink lessen minimize cut ease relieve
    减少 降低 减弱 削弱 减缓 缩小 减小 减轻 缓解 压低
controls: control regulate govern manage direct command coordinate supervise steer guide lead rule oversee
    adjust conduct
    控制 调节 管理 指挥 调控 协调 监督 引导 领导 统治 调整 支配 调度 指导
balances: balance stabilize maintain sustain equalize offset 维持 平衡 保持 稳定 抵消
contains: contain include comprise consist-of hold house compose-of make-up-of <belong-to <compose <constitute <make-up
    包含 包括 含有 容纳 <属于 <组成 <构成
surrounds: surround enclose cover wrap envelop coat 包围 包裹 覆盖 笼罩
supports: support underpin uphold bear anchor 支撑 支持 承载 承受
stores: store keep save retain accumulate preserve cache record buffer archive memorize
    存储 储存 保存 记录 积累 缓存 贮存 存放 积蓄 保留
produces: produce generate create form build manufacture synthesize yield construct lay <originate-from
    产生 生成 生产 制造 形成 创造 合成 构建 建立 制作 建造 <来自
converts: convert transform turn-into change-into translate become process digest refine compile encode decode
    转化 转换 转变 变成 变为 加工 处理 翻译 消化 编码 解码 编译
supplies: supply provide feed deliver give offer nourish fund 提供 供应 供给 给予 滋养 资助
consumes: consume eat use spend utilize prey-on feed-on deplete hunt 消耗 使用 利用 捕食 吃掉 消费
absorbs: absorb receive collect gather capture take-in accept harvest ingest acquire obtain
    吸收 接收 收集 捕获 获取 采集 接受 获得 摄取 吸入
emits: emit release radiate discharge expel excrete secrete output eject leak
    释放 发出 排出 发射 分泌 排放 输出 辐射 泄漏
carries: carry transport transmit transfer send convey pass route relay forward ship move
    传递 传输 运输 输送 传送 传导 运送 发送 携带 转移 搬运 转发 传达
flows: flow flow-through flow-into circulate stream travel travel-through pass-through run-through drain enter migrate
    流动 流过 流入 流向 流经 循环 流通 穿过 进入 迁移 流出
spreads: spread propagate diffuse distribute disperse broadcast scatter disseminate 传播 扩散 蔓延 分配 分发 散布 分散
pushes: push drive pump propel power press thrust compress motivate 推动 驱动 推进 泵送 压缩 挤压 驱使 带动 激励 推着
attracts: attract pull draw lure 吸引 牵引 拉动 拉住
repels: repel reject exclude deter 排斥 拒绝 驱逐
orbits: orbit revolve revolve-around circle rotate rotate-around spin move-around go-around
    围绕 环绕 绕着 旋转 转动 公转 绕
oscillates: oscillate vibrate swing fluctuate alternate resonate 振动 振荡 波动 摆动 震动 共振
connects: connect link join attach bind bond couple bridge tie 连接 链接 联系 相连 连通 连结
combines: combine merge mix integrate assemble fuse blend unite 结合 合并 混合 整合 组合 融合 组装
separates: separate divide split partition isolate decompose break-down break-into branch
    分离 分为 分成 分解 分裂 划分 隔离 分割 拆分
filters: filter select sort screen purify sift classify choose 过滤 筛选 选择 净化 分类 挑选
removes: remove eliminate delete clear clean discard evict purge invalidate 清除 去除 消除 删除 清理 淘汰 移除
detects: detect sense recognize identify perceive monitor measure observe scan discover find spot watch
    检测 感知 识别 监测 测量 观察 探测 发现 监控 扫描 辨别
signals: signal notify alert warn inform communicate announce report 通知 警告 告知 报告 通信 交流 沟通 提醒
represents: represent describe express symbolize depict specify denote display 表示 描述 表达 代表 象征 显示 表现
copies: copy replicate reproduce duplicate clone imitate mirror inherit 复制 繁殖 克隆 模仿 遗传 继承 拷贝
competes: compete compete-for compete-with fight rival contend 竞争 争夺 对抗 争抢
exchanges: exchange trade swap share interact cooperate collaborate 交换 交易 共享 合作 协作 互动 相互作用
grows: grow develop evolve mature adapt learn 生长 成长 发展 进化 演化 适应 发育 学习
reflects: reflect refract bend bounce deflect focus 反射 折射 弯曲 反弹 聚焦
heats: heat warm melt ignite boil evaporate 加热 融化 点燃 蒸发 燃烧
cools: cool freeze condense chill 冷却 冻结 凝结 凝固
activates: activate stimulate start initiate launch open wake 激活 刺激 启动 激发 打开 唤醒
waits: wait-for await queue-for 等待 排队
replaces: replace substitute succeed supersede 取代 替代 代替 替换
"""

KINDRED = (
    "causes affects produces activates increases enables",
    "prevents limits decreases",
    "attacks destroys overloads",
    "pushes carries flows supplies spreads",
    "controls balances",
    "contains stores surrounds",
    "consumes absorbs",
    "connects combines",
    "filters removes separates",
    "emits signals",
)
"""Relations that can stand in for each other in an analogy, at a discount."""
