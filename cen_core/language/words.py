"""Words that carry no topic, and forms that a stemmer cannot relate."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_STOPS = word_set("""
    a an the this that these those some any each every all both either neither such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
    herself it its itself they them their theirs themselves
    am is are was were be been being do does did doing done have has had having can could shall should will would
    may might must
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll it'll they're they've
    they'd they'll isn't aren't wasn't weren't don't doesn't didn't haven't hasn't hadn't can't cannot couldn't
    shouldn't won't wouldn't let s t
    what which who whom whose when where why how there here
    and or but nor so if then than because as while until though although whether
    of at by for with about against between into through during to from in on off over under up down out onto upon
    not no very too just also only again ever really quite much many more most
""")

CHINESE_STOPS = frozenset("我你您他她它们这那个是在有和与也都就还很把被给对从到其之而或及不没一些")

# Question words and particles. No pair of characters reaches across one.
CHINESE_BREAKS = (
    "为什么|什么时候|什么样|是什么|什么|怎么样|怎么|如何|是多少|多少|哪一?[里儿个些位种]?|是谁|谁|请问|另外|以下"
    "|(?<!目)的(?![确士])|了(?!解)|[吗呢啊呀嘛啦哦]|(?<![酒网])吧"
)

# A base form, then its irregular forms. Those that are other words too ("left", "saw", "bit") go by their usual sense.
_IRREGULAR = """
    become became; begin began begun; break broke broken; bring brought; build built; buy bought; catch caught;
    choose chose chosen; come came; deal dealt; dig dug; draw drew drawn; dream dreamt; drink drank drunk;
    drive drove driven; eat ate eaten; fall fell fallen; feed fed; feel felt; fight fought; find found;
    fly flew flown; forget forgot forgotten; freeze froze frozen; get got gotten; give gave given; go went gone goes;
    grow grew grown; hang hung; hear heard; hide hid hidden; hold held; keep kept; know knew known; lead led;
    learn learnt; leave left; lend lent; lose lost; make made; mean meant; meet met; pay paid; ride rode ridden;
    run ran; say said; see saw seen; seek sought; sell sold; send sent; shoot shot; show shown; sing sang sung;
    sit sat; sleep slept; speak spoke spoken; spend spent; stand stood; steal stole stolen; swim swam swum;
    take took taken; teach taught; tell told; think thought; throw threw thrown; understand understood;
    wake woke woken; wear wore worn; win won; write wrote written;
    child children; person people; man men; woman women; foot feet; tooth teeth; mouse mice; wife wives;
    favorite favourite favourites; color colour colours; decide decision decisions
"""
IRREGULAR = {form: line.split()[0] for line in _IRREGULAR.split(";") for form in line.split()[1:]}
