@NullMarked
package io.dimstream.schemas.internal.type;

import org.jspecify.annotations.NullMarked;
