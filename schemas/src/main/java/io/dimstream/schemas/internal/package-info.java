@NullMarked
package io.dimstream.schemas.internal;

import org.jspecify.annotations.NullMarked;
