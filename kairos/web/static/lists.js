// What every tab does: it sends its forms, and stays current.

import "./dialogs.js";
import "./downloads.js";
import "./forms.js";
import { keepDoing, refresh, revealCurrent } from "./refreshing.js";
import { complain } from "./toast.js";

document.addEventListener("changed", () => refresh().catch(complain));
keepDoing(refresh, 3000);
revealCurrent();
