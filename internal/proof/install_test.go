package proof_test

import _ "cerebrum/internal/lang/all"
