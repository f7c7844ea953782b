package testedit_test

import _ "cerebrum/internal/lang/all"
