@NullMarked
package io.dimstream.schemas.internal.layout;

import org.jspecify.annotations.NullMarked;
