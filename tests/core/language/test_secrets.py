import random
import time

import pytest

from cen_core.language.secrets import mask_secrets

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Xk2Lm9" + "Vb4Nc8Rt" + "1Yw6Zp3H" + "d5Fg0Js2Ue7A"
PASSWORD = "Tr0ub" + "4dor&3"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9" + ".eyJ" + "zdWIiOiIxMjM0In0." + RANDOM
BEGIN, END = (f"-----{word} OPENSSH PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
PREFIXES = ["sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "hf_", "xoxb-", "glpat-", "AIza"]

SECRETS = [
    *(("Use {} for the job.", prefix + RANDOM, "API key") for prefix in PREFIXES),
    ("用{}调用接口", "sk-" + RANDOM, "API key"),
    ("The id is {}.", "AKIA" + "Q7XK2LM9VB4NC8RT", "API key"),
    ("aws_secret_access_key = {}", RANDOM + "/+Ab", "API key"),
    ("export WEATHER_KEY={}", RANDOM, "API key"),
    ('{{"api_key": "{}"}}', RANDOM, "API key"),
    ("The API key for the weather service is {}.", RANDOM, "API key"),
    ("https://example.com/v1?key={}&page=2", RANDOM, "API key"),
    ("天气服务的密钥是{}，别外传", RANDOM, "API key"),
    ("The cookie holds {}", JWT, "token"),
    ("Authorization: Bearer {}", RANDOM, "token"),
    ("Authorization: Basic {}", RANDOM, "token"),
    ("My access token is {}.", RANDOM, "token"),
    ("访问令牌：{}", RANDOM, "token"),
    ("git clone https://{}@example.com/repo.git", RANDOM, "token"),
    ("Deploy with\n{}\nand restart.", f"{BEGIN}\n{RANDOM}\n{RANDOM}==\n{END}", "private key"),
    ("It began: {}", f"{BEGIN}\r\n{RANDOM}\r\n{RANDOM}", "private key"),
    ("postgres://ana:{}@db.example.com:5432/shop", PASSWORD, "password"),
    ("redis://:{}@cache.example.com", "p@ss" + "w0rd", "password"),
    ("my password is {}", "quillfern", "password"),
    ("My password is {}.", PASSWORD, "password"),
    ("my password is {}", "correct horse battery staple", "password"),
    ("my password is {}", "$ecret" + "Sauce", "password"),
    ('The passphrase is "{}".', "blue tin kettle", "password"),
    ("The password for the office wifi is {}, tell Bo.", PASSWORD, "password"),
    ("I changed my password to {} yesterday.", PASSWORD, "password"),
    ("My password's {}", PASSWORD, "password"),
    ("user: ana\nPassword: {}\nhost: db", PASSWORD, "password"),
    ("DB_PASSWORD={}", PASSWORD, "password"),
    ("Server=db;Pwd={};Port=1433", "hunter" + "2", "password"),
    ("mysql --password {} shop", "hunter" + "2", "password"),
    ("{} is my password.", PASSWORD, "password"),
    ("My card's PIN is {}.", "4821", "password"),
    ("我的密码是{}", PASSWORD, "password"),
    ("{}是我的邮箱密码。", PASSWORD, "password"),
    ("https://example.com/login?password={}&user=ana", PASSWORD, "password"),
    ("我的密码是{}", "床前明月光123", "password"),
    ("我的密码是{}", "ｈｕｎｔｅｒ２", "password"),
    ("家里的WiFi密码：{}，别告诉别人", "88886666", "password"),
    ("数据库密码已经改成了 {}。", PASSWORD, "password"),
    ("账号 ana 密码 {}", PASSWORD, "password"),
    ("口令是“{}”", "芝麻开门", "password"),
    ("我的密碼為{}", PASSWORD, "password"),
    ("root 的 password 是 {}", PASSWORD, "password"),
    ("**Password:** {}", PASSWORD, "password"),
    ("| User | Password |\n|---|---|\n| ana | {} |", PASSWORD, "password"),
    ("- name: DB_PASSWORD\n  value: {}", PASSWORD, "password"),
    ("<password>{}</password>", "quillfern", "password"),
    ("mysql -u root -p{} shop", "hunter" + "22", "password"),
    ("curl -u ana:{} https://example.com", "hunter" + "22", "password"),
    ("Mein Passwort ist {}", PASSWORD, "password"),
    ("My card is {} exp 12/28", "4111 1111 " + "1111 1111", "card number"),
    ("助记词：{}", "legal winner thank year wave sausage worth useful legal winner thank yellow", "wallet phrase"),
]

ORDINARY = [
    "Lorry's phone number is 13812345678 and she lives at 12 Elm Street, flat 4B.",
    "Lorry 的手机号是 13812345678，住在朝阳区建国路88号。",
    "Write to ana@example.com, or see https://example.com:8443/docs?page=2 and ssh://git@example.com/repo.",
    "I forgot my password again.",
    "My password is too short.",
    "The password is stored in Bitwarden.",
    "The password is incorrect.",
    "My password is wrong every single time.",
    "My password is kept somewhere safe offline.",
    "Set the password to expire.",
    "1Password is my password manager.",
    "The password is required for every login.",
    "The password is at least 12 characters long.",
    "The wifi password is on the fridge.",
    "The password is the same as before.",
    "The password reset link expires in 24 hours.",
    "We moved the password page to React18.",
    "We changed the password policy to NIST-800.",
    "Bitwarden is my password manager.",
    "Password: must have a digit",
    "password = os.environ['DB_PASSWORD']",
    "DB_PASSWORD=${DB_PASSWORD}",
    "postgres://user:<password>@localhost/db",
    "API_KEY=your-api-key-here",
    "The API key is in the team's vault.",
    "The token limit is 128000, and max_tokens=4096.",
    "The secret is patience.",
    "The primary key is customer_id_2.",
    "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixed task-1234567890123456789.",
    "Read sk-learn-tutorial-for-beginners first.",
    "const password = req.body.password;",
    "def login(name: str, password: SecretStr) -> bool:",
    "1. **Password Hashing**: use Argon2.",
    "docker run -p 8080:80 app",
    "身份证号是 110101199003077758，订单号 4111111111111111。",
    "我忘记密码了，密码太长。",
    "密码是多少？",
    "密码是我的生日。",
    "密码是8位数字。",
    "密码每90天换一次，密码保存在1Password里。",
    "密码是每90天换一次的。",
    "他在学密码学。",
    "",
]


@pytest.mark.parametrize(("template", "secret", "kind"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_masked_and_the_words_around_it_stay(template: str, secret: str, kind: str) -> None:
    assert mask_secrets(template.format(secret)) == (template.format(f"[masked {kind}]"), (kind,))


@pytest.mark.parametrize("text", ORDINARY)
def test_what_is_no_secret_stays(text: str) -> None:
    assert mask_secrets(text) == (text, ())


def test_every_secret_of_a_text_is_masked_and_each_kind_is_named_once() -> None:
    masked, kinds = mask_secrets(f"Keys: sk-{RANDOM}, ghp_{RANDOM}. 密码是{PASSWORD}。")
    assert masked == "Keys: [masked API key], [masked API key]. 密码是[masked password]。"
    assert kinds == ("API key", "password")


def test_masking_a_masked_text_changes_nothing() -> None:
    generator = random.Random(0)
    texts = [template.format(secret) for template, secret, _ in SECRETS] + ORDINARY
    pieces = texts + [word for text in texts for word in text.split()]
    for _ in range(4000):
        text = generator.choice(["", " ", "\n"]).join(generator.choices(pieces, k=generator.randrange(1, 6)))
        masked, _ = mask_secrets(text)
        assert mask_secrets(masked) == (masked, ()), text


@pytest.mark.parametrize(
    "piece",
    [
        *(
            "password ",
            "password is ",
            "password=",
            'password: "',
            "password for a ",
            "密码",
            "密码是",
            "token=",
            "key:",
        ),
        *("sk-", "sk-a ", "eyJ", "eyJaaaaaaaa.", "://", "://a:", "bearer ", "secret:", "A_KEY=", "pin is ", " ", "a"),
        *("password,a!b\n", "mysql ", "4111 ", "seed ", BEGIN, BEGIN + " " * 40, "hooks.slack.com/services/"),
    ],
    ids=lambda piece: ascii(piece[:16]),
)
def test_work_grows_in_step_with_a_hostile_text(piece: str) -> None:
    def cost(length: int) -> float:
        text = piece * (length // len(piece)) + " is my password"
        start = time.process_time()
        mask_secrets(text)
        return time.process_time() - start

    cost(100)
    # Ten times the text would cost a hundred times as much if work were quadratic. The floor is a clock's tick.
    assert cost(30_000) < 35 * max(cost(3000), 0.016)
