"""The engines' phrases that tfmatrix acts on. They have no codes for their errors, so these must serve."""

import re

# The machine, and providers as processes

MACHINE_TROUBLE = re.compile(
    r"(?i)no space left on device|disk quota exceeded|file too large|too many open files|input/output error"
    r"|cannot allocate memory|(?:runtime|fatal error): out of memory|resource temporarily unavailable"
    r"|failed to create new OS thread|pthread_create failed|can't fork|cannot fork|text file busy"
    r"|exec format error|timeout while waiting for plugin to start|Couldn't (?:start|setup)"
)
PROVIDER_DIED = re.compile(
    r"(?i)Plugin did not respond|\) request was cancelled|\.\w+ request was cancelled|transport is closing"
    r"|connection is shut down|code = Unavailable desc"
)
PROVIDER_DID_NOT_START = re.compile(
    r"(?i)Unrecognized remote plugin message|plugin exited before we could connect"
    r"|failed to instantiate provider.*(?:fork/exec|unavailable provider|unknown provider)"
)
INCOMPATIBLE_PLUGIN = re.compile(r"(?i)Incompatible API version with plugin[^\]]*\]?")
NOT_BUILT_IN = re.compile(r": provider (\S+) couldn't be found")

# What a cell was not given

NO_PROVIDER = re.compile(
    r"(?i)^(?:Missing required providers|missing provider \"|Failed to query available provider packages"
    r"|Failed to install (?:legacy )?providers?|Failed to resolve provider packages)"
)
PROVIDER_ASKED_FOR = re.compile(
    r"provider ([\w.:-]+/[\w-]+/[\w-]+) was not found|\* ([\w-]+) \(|for provider ([\w.:/-]+/[\w-]+):"
    r'|missing provider "([\w-]+)"'
)
# Old engines say the same of a local module that does not parse, so there must be an address in it.
NO_MODULE = re.compile(
    r"(?is)^(?:Error accessing remote module registry|Failed to retrieve available versions for module"
    r"|(?:Failed to download module|Error downloading modules)"
    r"(?=.*(?:\b(?:https?|ssh|s3|gcs|git|hg):[:/]|git@|dial tcp|discovery|must be available)))"
)
UNREADABLE_MODULE = "Unreadable module directory"
MISSING_VARIABLE = re.compile(r"(?i)No value for required variable|Required variable not set")
MISSING_VARIABLE_NAME = re.compile(r'(?:input variable "|not set: )([\w-]+)')
LINK_LOOP = re.compile(r"(?i)too many levels of symbolic links")
NO_FILE = re.compile(r'no file exists at (?:"([^"]+)"|(\S+?);)|open (\S+): no such file')

# Backends

BACKEND_FAULT = re.compile(
    r"(?i)^(?:Unsupported (?:argument|block type|backend type)|Invalid backend type|Variables not allowed"
    r"|Invalid backend configuration argument|Failed to read file)"
    r"|invalid or unknown key|unknown backend|conflicts with|cannot contain interpolations|expected \S+ to be"
    r"|only one of|mutually exclusive"
)
BACKEND_NEED = re.compile(
    r"(?i)missing|required|not (?:been )?set|must be (?:set|provided|specified)|be empty|credential"
    r"|token|profile|discover|dial|connect|request|no such file|could not find"
)

# Calls to a cloud

# How Go's and other common clients say that a connection failed.
NO_CONNECTION = re.compile(
    r"(?i)dial (?:tcp|udp)[46]?:? (?:lookup )?(?P<place>[\w.:\[\]-]*[\w\]])"
    r"|network is unreachable|connection refused|bad address '"
    r"|could not resolve host|failure in name resolution|name or service not known"
    r"|curl: \((?:1|6|7|22)\)"
)
NO_HANDSHAKE = re.compile(r"x509: |tls: |transport: |malformed HTTP|: EOF")
WANTS_CREDENTIALS = re.compile(
    r"(?i)credential|token|api.?key|access.?key|secret|password|\bauth|\blog.?in\b|environment variable"
)
WRONG_SETTING = re.compile(
    r"(?i)Unsupported |Reference to |Invalid (reference|value)|Incorrect |unknown key"
    r"|Provider produced|Cycle:|undeclared variable"
)
# What an engine adds of its own after a provider has failed.
AFTER_PROVIDER_FAILED = re.compile(
    r"Provider returned invalid result object after apply|Provider produced null object"
    r"|Invalid provider configuration Provider .* requires explicit configuration"
)

# What an error is about, by its summary

# Its detail is an `error_message`.
FAILED_CONDITION = re.compile(
    r"Invalid value for (input )?variable|[\w ]+ (pre|post)condition failed|[\w ]+ assertion failed"
)
# Its detail may hold text that the configuration or its programs wrote.
QUOTES_CONFIGURATION = re.compile(
    r"Invalid value for (input )?variable|[\w ]+ (pre|post)condition failed|Check block assertion failed"
    r"|Test assertion failed|(local|remote)-exec provisioner error|Error running command"
    r"|External Program Execution Failed|failed to execute|Unexpected External Program Results"
    r"|Invalid (function argument|index|operand|template interpolation value)|Duplicate object key"
)
# No value causes or mends these.
ABOUT_THE_CODE = re.compile(
    r"Call to unknown function|Unsupported (argument|block type)|Invalid (resource type|data source)"
    r"|Reference to undeclared|(Too many|Not enough) function arguments"
)
# The engine raises these as it evaluates an expression. The rest come from providers.
ABOUT_AN_EXPRESSION = re.compile(
    r"Invalid (function argument|index|operand|template|count arg|for_each arg|dynamic for_each|value for)"
    r"|Error in function call|Attempt to |Iteration over|Operation failed|Inconsistent conditional"
    r"|Null condition|Unsupported attribute|Incorrect (attribute value|condition) type|Invalid expanding"
    r"|(Resource|Module output value) \w+condition failed|Output refers to sensitive"
)
BAD_VARIABLE_VALUE = re.compile(r"Invalid value for (input )?variable")
WRONG_SHAPE = re.compile(
    r"Invalid value for (input variable|module arg)|Unsupported attribute|Invalid index|Iteration over"
    r"|Invalid (function argument|template|for_each|dynamic)|Incorrect attribute value|Inconsistent cond"
)
TEST_VERDICTS = ("Test assertion failed", "Missing expected failure")

# Within a detail

LACKING_KEY = re.compile(r'does not have an (?:attribute named|element with the key) "([\w-]+)"')
OTHER_PLACE = re.compile(r"(?:rule|declared) at (\S+?):(\d+),")
CHECKED_BY_RULE = re.compile(r"\s+This was checked by the validation rule at \S+$")
